#include "harness/results/traffic_map.h"

#include "kernels/base/numbers.h"

#include <stdlib.h>
#include <string.h>

/* Each rank that is singled out, as a sender or as a receiver, adds at most two bands. */
enum { EVEN_BANDS = 64, SINGLED_OUT = 8 };
_Static_assert(EVEN_BANDS + 2 * 2 * SINGLED_OUT <= MOST_TRAFFIC_BANDS, "the map has a bound");

static const char *damage_in(const void *loaded) {
    const TrafficMap *map = loaded;
    size_t bands = map->band_ranks.count;
    for (size_t band = 0; band < bands; band++) {
        if (map->band_ranks.items[band] == 0) {
            return "band_ranks";
        }
    }
    bool is_square = map->bytes.count == bands;
    for (size_t band = 0; is_square && band < bands; band++) {
        is_square = map->bytes.items[band].count == bands;
    }
    return is_square ? NULL : "bytes";
}

// clang-format off
const Schema traffic_map_schema = {.fault = damage_in, STRUCT_OF(TrafficMap,
    {FIELD(TrafficMap, band_ranks)},
    {FIELD_AS(TrafficMap, bytes, LIST_OF(&schema_counts))})};
// clang-format on

/* Marks the busiest few of the ranks that are a tenth above the mean. */
static void single_out(const uint64_t *bytes, size_t ranks, bool *is_alone) {
    uint64_t total = 0;
    for (size_t rank = 0; rank < ranks; rank++) {
        total += bytes[rank];
    }
    for (int turn = 0; turn < SINGLED_OUT; turn++) {
        uint64_t most = total / ranks + total / ranks / 10;
        bool *busiest = NULL;
        for (size_t rank = 0; rank < ranks; rank++) {
            if (!is_alone[rank] && bytes[rank] > most) {
                most = bytes[rank];
                busiest = &is_alone[rank];
            }
        }
        if (busiest) {
            *busiest = true;
        }
    }
}

TrafficMap traffic_map_open(const uint64_t *sent, const uint64_t *received, size_t ranks) {
    size_t width = ranks <= MOST_TRAFFIC_BANDS ? 1 : divide_up(ranks, EVEN_BANDS);
    bool *is_alone = memory_new(ranks, sizeof *is_alone);
    single_out(received, ranks, is_alone);
    single_out(sent, ranks, is_alone);
    TrafficMap map = {0};
    for (size_t rank = 0; rank < ranks; rank++) {
        if (rank % width == 0 || is_alone[rank] || is_alone[rank - 1]) {
            LIST_ADD(&map.band_ranks, 0);
        }
        map.band_ranks.items[map.band_ranks.count - 1]++;
    }
    free(is_alone);
    size_t bands = map.band_ranks.count;
    for (size_t band = 0; band < bands; band++) {
        LIST_ADD(&map.bytes, (Counts){memory_new(bands, sizeof(uint64_t)), bands, bands});
    }
    return map;
}

void traffic_map_add(TrafficMap *map, size_t sender, const uint64_t *bytes_to) {
    const uint64_t *band_ranks = map->band_ranks.items;
    size_t from = 0;
    while (from + 1 < map->band_ranks.count && sender >= band_ranks[from]) {
        sender -= band_ranks[from++];
    }
    for (size_t to = 0; to < map->band_ranks.count; to++) {
        for (uint64_t i = 0; i < band_ranks[to]; i++) {
            map->bytes.items[from].items[to] += *bytes_to++;
        }
    }
}

static void sum_over_ranks(const Cluster *cluster, TrafficMap *map) {
    size_t bands = map->band_ranks.count;
    uint64_t *cells = memory_new(bands * bands, sizeof *cells);
    for (size_t from = 0; from < bands; from++) {
        memcpy(cells + from * bands, map->bytes.items[from].items, bands * sizeof *cells);
    }
    cluster_sum(cluster, cells, bands * bands);
    for (size_t from = 0; from < bands; from++) {
        memcpy(map->bytes.items[from].items, cells + from * bands, bands * sizeof *cells);
    }
    free(cells);
}

TrafficMap traffic_map_gather(const Cluster *cluster, const uint64_t *bytes_to) {
    size_t ranks = (size_t)cluster->size;
    if (ranks == 1) {
        return (TrafficMap){0};
    }
    uint64_t *sent = memory_new(2 * ranks, sizeof *sent);
    uint64_t *received = sent + ranks;
    for (size_t rank = 0; rank < ranks; rank++) {
        sent[cluster->rank] += bytes_to[rank];
        received[rank] = bytes_to[rank];
    }
    cluster_sum(cluster, sent, 2 * ranks);
    TrafficMap map = traffic_map_open(sent, received, ranks);
    free(sent);
    traffic_map_add(&map, (size_t)cluster->rank, bytes_to);
    sum_over_ranks(cluster, &map);
    return map;
}
