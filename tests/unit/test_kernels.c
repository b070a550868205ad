#include "datasets/generate/workload.h"
#include "kernels/base/memory.h"
#include "kernels/base/sketch.h"
#include "kernels/join/bloom.h"
#include "kernels/simd/loops.h"
#include "tests/unit/support/support.h"

#include <math.h>
#include <stdlib.h>

static Row *numbered_rows(size_t count, uint64_t keys, unsigned shift) {
    Row *rows = memory_new(count, sizeof *rows);
    for (size_t i = 0; i < count; i++) {
        rows[i] = (Row){(i % keys) << shift, i + 1};
    }
    return rows;
}

static void every_vector_set_sums_the_same_checksum(void **state) {
    (void)state;
    Random random = {1};
    uint64_t ids[SIDES][101];
    uint64_t expected = 0;
    for (size_t i = 0; i < 101; i++) {
        ids[LEFT][i] = random_next(&random) >> 18;
        ids[RIGHT][i] = i % 5 ? random_next(&random) >> 18 : NO_ROW;
        expected +=
            (uint64_t)checksum_weight(LEFT, ids[LEFT][i]) * checksum_weight(RIGHT, ids[RIGHT][i]);
    }
    for (const Loops *const *set = loops_available(); *set; set++) {
        assert_int_equal((*set)->checksum(ids[LEFT], ids[RIGHT], 101), expected);
    }
}

static void the_chained_table_takes_patterned_keys_and_refuses_repeats(void **state) {
    (void)state;
    enum { ROWS = 20000 };
    void *space = memory_new(table_bytes(ROWS), 1);
    ChainedTable table;
    for (unsigned shift = 0; shift <= 48; shift += 8) {
        Row *rows = numbered_rows(ROWS, ROWS, shift);
        Partition unique = partition_in_place(rows, ROWS);
        assert_true(loops->build_chained(&unique, space, &table));
        free(rows);
    }
    Row *rows = numbered_rows(ROWS, ROWS / 2, 0);
    Partition repeating = partition_in_place(rows, ROWS);
    assert_false(loops->build_chained(&repeating, space, &table));
    free(rows);
    free(space);
}

static void a_bloom_filter_passes_its_keys_and_few_others(void **state) {
    (void)state;
    enum { KEYS = 400 * BATCH_ROWS };
    Row *rows = numbered_rows(2 * (size_t)KEYS, 2 * (size_t)KEYS, 0);
    Bloom bloom = {memory_new(KEYS / BLOOM_KEYS_PER_WORD, sizeof(uint64_t)),
                   KEYS / BLOOM_KEYS_PER_WORD};
    size_t passed[2] = {0};
    for (size_t first = 0; first < KEYS; first += BATCH_ROWS) {
        bloom_add(&bloom, (Piece){rows + first, BATCH_ROWS, rows});
    }
    for (size_t first = 0; first < 2 * (size_t)KEYS; first += BATCH_ROWS) {
        bool passes[BATCH_ROWS];
        bloom_test(&bloom, (Piece){rows + first, BATCH_ROWS, rows}, passes);
        for (size_t i = 0; i < BATCH_ROWS; i++) {
            passed[first >= KEYS] += passes[i];
        }
    }
    assert_int_equal(passed[0], KEYS);
    assert_in_range(passed[1], 0, KEYS / 100);
    free(bloom.words);
    free(rows);
}

static void a_sketch_brackets_the_count_of_a_frequent_key(void **state) {
    (void)state;
    Sketch sketch = {0};
    for (uint64_t i = 0; i < 10000; i++) {
        sketch_add(&sketch, i >= 5000 && i % 25 == 0 ? 0 : i + 1, 1);
    }
    size_t at = 0;
    while (at < SKETCH_COUNTERS - 1 && sketch.keys[at] != 0) {
        at++;
    }
    assert_int_equal(sketch.keys[at], 0);
    assert_in_range(200, sketch.counts[at] - sketch.inherited[at], sketch.counts[at]);
}

static void zipf_draws_follow_the_law(void **state) {
    (void)state;
    enum { RANKS = 50, DRAWS = 200000 };
    const double exponents[] = {0, 0.8, 1, 1.25, 2};
    for (size_t e = 0; e < LENGTH(exponents); e++) {
        Zipf zipf = zipf_open(RANKS, exponents[e]);
        double counts[RANKS + 1] = {0};
        double total = 0;
        double chi_squared = 0;
        for (uint64_t i = 0; i < DRAWS; i++) {
            uint64_t rank = zipf_draw(&zipf, hash_seeded(e, i));
            assert_in_range(rank, 1, RANKS);
            counts[rank]++;
        }
        for (int rank = 1; rank <= RANKS; rank++) {
            total += pow(rank, -exponents[e]);
        }
        for (int rank = 1; rank <= RANKS; rank++) {
            double expected = DRAWS * pow(rank, -exponents[e]) / total;
            chi_squared += pow(counts[rank] - expected, 2) / expected;
        }
        assert_true(chi_squared < 95); /* the 99.99th percentile for 49 degrees of freedom */
    }
}

static void unique_keys_are_a_shuffle_of_their_range(void **state) {
    (void)state;
    const uint64_t counts[] = {1, 2, 3, 64, 65, 1000};
    for (size_t c = 0; c < LENGTH(counts); c++) {
        Workload workload = *workload_named("uniform");
        workload.rows[RIGHT] = counts[c];
        workload.style = KEYS_DENSE;
        Generator generator = generator_open(&workload, c);
        bool seen[1001] = {false};
        for (uint64_t id = 1; id <= counts[c]; id++) {
            uint64_t key = 0;
            assert_true(generator_key(&generator, RIGHT, id, &key));
            assert_in_range(key, 1, counts[c]);
            assert_false(seen[key]);
            seen[key] = true;
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_vector_set_sums_the_same_checksum),
        cmocka_unit_test(the_chained_table_takes_patterned_keys_and_refuses_repeats),
        cmocka_unit_test(a_bloom_filter_passes_its_keys_and_few_others),
        cmocka_unit_test(a_sketch_brackets_the_count_of_a_frequent_key),
        cmocka_unit_test(zipf_draws_follow_the_law),
        cmocka_unit_test(unique_keys_are_a_shuffle_of_their_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
