#include "mpi/plan/sampling/tally.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <stdlib.h>

static KeyHits *tally_of(KeyHitTable *tallies, uint64_t key) {
    size_t known = tallies->index.count;
    size_t number = key_index_add(&tallies->index, key);
    if (number == known) {
        tallies->items =
            memory_grow(tallies->items, &tallies->capacity, known + 1, sizeof(KeyHits));
        tallies->items[number] = (KeyHits){.key = key};
    }
    return &tallies->items[number];
}

static void add_hits(Hits *hits, Draw draw) {
    uint64_t before = hits->node == draw.node ? hits->hits_on_node : 0;
    uint64_t after = before + draw.hits;
    *hits = (Hits){hits->squares + after * after - before * before, hits->hits + draw.hits,
                   (uint32_t)after, draw.node};
}

/* Most keys are sampled once. A one-byte counter per hash value filters out nearly all of those,
 * at a fraction of the cost of a hash table entry. */
static void tally_repeated(KeyHitTable *tallies, const Draw *draws, size_t count) {
    size_t mask = ((size_t)1 << bits_for(8 * count + 1)) - 1;
    uint8_t *seen = memory_new(mask + 1, 1);
    for (size_t i = 0; i < tallies->index.count; i++) {
        seen[hash_mix(tallies->items[i].key) & mask] = 2; /* the user's keys count however rare */
    }
    for (size_t i = 0; i < count; i++) {
        uint8_t *counter = &seen[hash_mix(draws[i].key) & mask];
        *counter = (uint8_t)min_u64(*counter + (uint64_t)draws[i].hits, 2);
    }
    for (size_t i = 0; i < count; i++) {
        if (seen[hash_mix(draws[i].key) & mask] > 1) {
            add_hits(&tally_of(tallies, draws[i].key)->sides[draws[i].side], draws[i]);
        }
    }
    free(seen);
}

/* Takes this rank's sample and shuffles it by key. Returns all ranks' draws of the keys that
 * this rank owns. */
static Bytes draw_and_shuffle(const Cluster *cluster, const Table tables[SIDES],
                              const SamplingSpec *sampling, const uint64_t strides[SIDES]) {
    Sample sample = {0};
    for (Side side = LEFT; side < SIDES; side++) {
        sample_draw(&sample, &tables[side], side, strides[side], sampling->seed,
                    sampling->detection == DETECT_SKETCH ? sampling->sketch_counters : 0);
    }
    if (cluster->size == 1) {
        return (Bytes){sample.draws, sample.count * sizeof(Draw)};
    }
    uint32_t *ranks = memory_resize(NULL, sample.count, sizeof *ranks);
    for (size_t i = 0; i < sample.count; i++) {
        ranks[i] = node_of_key(sample.draws[i].key, (uint32_t)cluster->size);
    }
    Bytes arrived = cluster_send_to_ranks(cluster, sample.draws, sizeof(Draw), sample.count, ranks);
    free(ranks);
    free(sample.draws);
    return arrived;
}

/* Enters this rank's share of the user's keys, and returns how many; KEY_ABSENT without a list. */
static size_t tally_listed(const Cluster *cluster, const SamplingSpec *sampling,
                           KeyHitTable *tallies) {
    for (size_t i = 0; i < sampling->listed_count; i++) {
        if (node_of_key(sampling->listed_keys[i], (uint32_t)cluster->size) ==
            (uint32_t)cluster->rank) {
            tally_of(tallies, sampling->listed_keys[i]);
        }
    }
    return sampling->listed_keys ? tallies->index.count : KEY_ABSENT;
}

/* The memory that the busiest node takes, computed from figures that a prediction and a real run
 * share. */
static size_t gathering_bytes(const Cluster *cluster, Bytes draws, const KeyHitTable *tallies,
                              uint32_t nodes) {
    const size_t tally_bytes = sizeof(KeyHits) + 2 * sizeof(KeySlot);
    uint64_t *bytes = memory_new(nodes, sizeof *bytes);
    uint64_t most = 0;
    for (size_t i = 0; i < draws.size / sizeof(Draw); i++) {
        bytes[node_of_key(((const Draw *)draws.data)[i].key, nodes)] +=
            2 * sizeof(Draw) + tally_bytes / 8;
    }
    for (size_t i = 0; i < tallies->index.count; i++) {
        const KeyHits *tally = &tallies->items[i];
        bool repeats = (uint64_t)tally->sides[LEFT].hits + tally->sides[RIGHT].hits > 1;
        bytes[node_of_key(tally->key, nodes)] += repeats ? tally_bytes : 0;
    }
    for (uint32_t node = 0; node < nodes; node++) {
        most = max_u64(most, bytes[node]);
    }
    free(bytes);
    cluster_max(cluster, &most, 1);
    return most;
}

void tally_sample(const Cluster *cluster, const Table tables[SIDES], const SamplingSpec *sampling,
                  TalliedSample *sample, Statistics *statistics) {
    for (Side side = LEFT; side < SIDES; side++) {
        statistics->tables[side].stride = sample->strides[side];
        statistics->sampled_rows += statistics->tables[side].keyed_rows / sample->strides[side];
    }
    Bytes draws = draw_and_shuffle(cluster, tables, sampling, sample->strides);
    sample->listed = tally_listed(cluster, sampling, &sample->tallies);
    tally_repeated(&sample->tallies, draws.data, draws.size / sizeof(Draw));
    sample->bytes = max_u64(sample->bytes,
                            gathering_bytes(cluster, draws, &sample->tallies, statistics->nodes));
    free(draws.data);
}

void tally_free(KeyHitTable *tallies) {
    free(tallies->items);
    key_index_free(&tallies->index);
    *tallies = (KeyHitTable){0};
}
