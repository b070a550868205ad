/* The map of traffic keeps every byte, stays small, and never hides the hot rank in a band. */
#include "harness/results/traffic_map.h"
#include "tests/unit/support/support.h"

#include <stdlib.h>

typedef struct {
    size_t ranks, hot;
} Pattern;

static uint64_t bytes_between(Pattern pattern, size_t from, size_t to) {
    return from == to ? 0 : (to == pattern.hot ? 5000 : 1000) + hash_seeded(from, to) % 50;
}

static TrafficMap map_of(Pattern pattern, uint64_t *sent, uint64_t *received) {
    for (size_t from = 0; from < pattern.ranks; from++) {
        for (size_t to = 0; to < pattern.ranks; to++) {
            sent[from] += bytes_between(pattern, from, to);
            received[to] += bytes_between(pattern, from, to);
        }
    }
    TrafficMap map = traffic_map_open(sent, received, pattern.ranks);
    uint64_t *bytes_to = memory_new(pattern.ranks, sizeof *bytes_to);
    for (size_t from = 0; from < pattern.ranks; from++) {
        for (size_t to = 0; to < pattern.ranks; to++) {
            bytes_to[to] = bytes_between(pattern, from, to);
        }
        traffic_map_add(&map, from, bytes_to);
    }
    free(bytes_to);
    return map;
}

static void check(Pattern pattern) {
    uint64_t *sent = memory_new(2 * pattern.ranks, sizeof *sent);
    uint64_t *received = sent + pattern.ranks;
    TrafficMap map = map_of(pattern, sent, received);
    size_t bands = map.band_ranks.count;
    assert_true(pattern.ranks > MOST_TRAFFIC_BANDS ? bands <= MOST_TRAFFIC_BANDS
                                                   : bands == pattern.ranks);
    size_t rank = 0;
    for (size_t band = 0; band < bands; band++) {
        uint64_t out = 0;
        uint64_t in = 0;
        for (size_t other = 0; other < bands; other++) {
            out += map.bytes.items[band].items[other];
            in += map.bytes.items[other].items[band];
        }
        for (uint64_t i = 0; i < map.band_ranks.items[band]; i++, rank++) {
            out -= sent[rank];
            in -= received[rank];
            assert_true(rank != pattern.hot || map.band_ranks.items[band] == 1);
        }
        assert_int_equal(out, 0);
        assert_int_equal(in, 0);
    }
    assert_int_equal(rank, pattern.ranks);
    schema_free(&traffic_map_schema, &map);
    free(sent);
}

static void bands_keep_every_byte_and_the_hot_rank_apart(void **state) {
    (void)state;
    const size_t sizes[] = {2, 96, MOST_TRAFFIC_BANDS, MOST_TRAFFIC_BANDS + 1, 1000, 2049};
    Random random = {0};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        check((Pattern){sizes[i], 0});
        check((Pattern){sizes[i], random_below(&random, sizes[i])});
        check((Pattern){sizes[i], sizes[i] - 1});
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bands_keep_every_byte_and_the_hot_rank_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
