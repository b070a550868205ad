#include "datasets/generate/workload.h"
#include "kernels/base/memory.h"
#include "kernels/base/sketch.h"
#include "kernels/join/bloom.h"
#include "kernels/join/hash_table.h"
#include "kernels/rows/checksum.h"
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

static void every_vector_set_hashes_alike(void **state) {
    (void)state;
    Row rows[101];
    for (size_t i = 0; i < LENGTH(rows); i++) {
        rows[i] = (Row){hash_seeded(3, i) >> i % 64, i + 1};
    }
    Batch batch = batch_of(rows, LENGTH(rows));
    uint64_t first_marks[2][BATCH_ROOM];
    loops_available()[0]->mark_bloom(batch, 1000, first_marks[0], first_marks[1]);
    for (const Loops *const *set = loops_available(); *set; set++) {
        Row chosen[BATCH_ROOM];
        uint32_t places[BATCH_ROOM];
        uint64_t marks[2][BATCH_ROOM];
        size_t count = (*set)->select_pick(batch, partition_picker(3), 1, chosen);
        size_t expected = 0;
        (*set)->place(batch, 96, places);
        (*set)->mark_bloom(batch, 1000, marks[0], marks[1]);
        for (size_t i = 0; i < batch.count; i++) {
            if (key_pick(partition_picker(3), rows[i].key) == 1) {
                assert_memory_equal(&chosen[expected++], &rows[i], sizeof(Row));
            }
            assert_int_equal(places[i], node_of_key(rows[i].key, 96));
            assert_true(marks[0][i] == first_marks[0][i] && marks[1][i] == first_marks[1][i]);
        }
        assert_int_equal(count, expected);
    }
}

/* Keys in steps of any size must spread over a partition's buckets as random ones do. */
static void patterned_keys_overflow_few_buckets(void **state) {
    (void)state;
    enum { KEYS = 200000, PARTITIONS = 10 };
    Row *rows = memory_new(KEYS, sizeof *rows);
    void *space = memory_aligned(hash_table_bytes(KEYS));
    for (uint64_t pattern = 0; pattern < 120; pattern++) {
        uint64_t step =
            pattern <= 46 ? (uint64_t)1 << pattern : (hash_mix(pattern) >> (20 + pattern % 42)) + 1;
        size_t count = 0;
        for (uint64_t i = 0; i < KEYS; i++) {
            rows[count] = (Row){i * step, i + 1};
            count += key_pick(partition_picker(PARTITIONS), i * step) == pattern % PARTITIONS;
        }
        assert_in_range(count, KEYS / PARTITIONS * 95 / 100, KEYS / PARTITIONS * 105 / 100);
        HashTable table = hash_table_open(space, KEYS);
        Partition partition = partition_in_place(rows, count);
        hash_table_build(&table, &partition, PARTITIONS, true);
        size_t overflowed = 0;
        for (size_t bucket = 0; bucket < table.picker.count; bucket++) {
            overflowed += table.fills[bucket] == BUCKET_OVERFLOWED;
        }
        assert_false(table.has_repeats);
        assert_in_range(overflowed, 0, table.picker.count / 8);
    }
    free(space);
    free(rows);
}

static void a_table_lists_the_rows_of_each_repeated_key(void **state) {
    (void)state;
    enum { ROWS = 1000, KEYS = 400 };
    Row *rows = numbered_rows(ROWS, KEYS, 0);
    Partition all = partition_in_place(rows, ROWS);
    void *space = memory_aligned(hash_table_bytes(ROWS));
    for (const Loops *const *set = loops_available(); *set; set++) {
        loops = *set;
        HashTable table = hash_table_open(space, ROWS);
        hash_table_build(&table, &all, 1, true);
        for (uint64_t key = 0; key < KEYS; key++) {
            uint64_t entry[BATCH_ROOM];
            assert_int_equal(loops->look_up(&table, batch_of(&rows[key], 1), false, entry), 1);
            assert_int_equal(run_length(*entry), key < ROWS % KEYS ? 3 : 2);
            for (size_t i = 0; i < run_length(*entry); i++) {
                assert_int_equal(table.runs[run_start(*entry) + i], 1 + key + i * KEYS);
            }
        }
    }
    free(space);
    free(rows);
}

static void a_table_in_a_pool_takes_room_for_runs_only_if_a_key_repeats(void **state) {
    (void)state;
    enum { ROWS = 10000 };
    Pool pool;
    pool_open(&pool, hash_table_bytes(ROWS) + 2 * (size_t)ARENA_ALIGNMENT);
    for (size_t repeats = 0; repeats <= 1; repeats++) {
        Row *rows = numbered_rows(ROWS, ROWS - repeats, 0);
        Partition all = partition_in_place(rows, ROWS);
        HashTable table = hash_table_borrow(&pool, ROWS);
        size_t before = pool.used;
        hash_table_build(&table, &all, 1, true);
        assert_int_equal(pool.used >= before + ROWS * sizeof(uint64_t), repeats);
        assert_int_equal(table.runs != NULL, repeats);
        hash_table_give_back(&table, ROWS);
        assert_int_equal(pool.used, 0);
        free(rows);
    }
    pool_close(&pool);
}

static void a_bloom_filter_passes_its_keys_and_as_few_others_as_it_says(void **state) {
    (void)state;
    enum { KEYS = 400 * BATCH_ROWS };
    for (unsigned shift = 0; shift <= 40; shift += 8) {
        Row *rows = numbered_rows(2 * (size_t)KEYS, 2 * (size_t)KEYS, shift);
        Bloom bloom = {memory_new(KEYS / BLOOM_KEYS_PER_WORD, sizeof(uint64_t)),
                       KEYS / BLOOM_KEYS_PER_WORD};
        size_t passed[2] = {0};
        for (size_t first = 0; first < KEYS; first += BATCH_ROWS) {
            bloom_add(&bloom, batch_of(rows + first, BATCH_ROWS));
        }
        for (size_t first = 0; first < 2 * (size_t)KEYS; first += BATCH_ROWS) {
            uint64_t lacking[BATCH_ROOM];
            bloom_test(&bloom, batch_of(rows + first, BATCH_ROWS), lacking);
            for (size_t i = 0; i < BATCH_ROWS; i++) {
                passed[first >= KEYS] += lacking[i] == 0;
            }
        }
        assert_int_equal(passed[0], KEYS);
        assert_float_equal((double)passed[1] / KEYS, bloom_false_share(KEYS, bloom.word_count),
                           0.015);
        free(bloom.words);
        free(rows);
    }
}

static void a_sketch_brackets_the_count_of_a_frequent_key(void **state) {
    (void)state;
    for (uint32_t size = 64; size <= 4096; size *= 8) {
        Sketch sketch = sketch_open(size);
        for (uint64_t i = 0; i < 10000; i++) {
            sketch_add(&sketch, i >= 5000 && i % 25 == 0 ? 0 : i + 1);
        }
        const SketchCounter *counter = sketch.counters;
        while (counter < sketch.counters + size - 1 && counter->key != 0) {
            counter++;
        }
        assert_int_equal(counter->key, 0);
        assert_in_range(200, counter->count - counter->inherited, counter->count);
        assert_true(counter->inherited <= 10000 / size);
        sketch_close(&sketch);
    }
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
        cmocka_unit_test(every_vector_set_hashes_alike),
        cmocka_unit_test(patterned_keys_overflow_few_buckets),
        cmocka_unit_test(a_table_lists_the_rows_of_each_repeated_key),
        cmocka_unit_test(a_table_in_a_pool_takes_room_for_runs_only_if_a_key_repeats),
        cmocka_unit_test(a_bloom_filter_passes_its_keys_and_as_few_others_as_it_says),
        cmocka_unit_test(a_sketch_brackets_the_count_of_a_frequent_key),
        cmocka_unit_test(zipf_draws_follow_the_law),
        cmocka_unit_test(unique_keys_are_a_shuffle_of_their_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
