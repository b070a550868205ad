/* The aggregation kernels against sums kept in a plain array, and the pool that they live in. */
#include "kernels/aggregate/dense_groups.h"
#include "kernels/base/memory.h"
#include "kernels/simd/loops.h"
#include "tests/unit/support/support.h"

#include <omp.h>
#include <stdlib.h>

enum { THREADS = 2, KEY = 0, SUM = 1, MAX = 2 };

typedef struct {
    Word sum, max;
    uint64_t times; /* that it came out */
} Group;

typedef struct {
    size_t rows, groups;
    bool is_sorted, is_dense;
    size_t pool_bytes;
} Load;

static Word key_of(const Load *load, size_t row) {
    uint64_t hash = hash_seeded(1, row);
    return (Word)(load->is_sorted ? row * load->groups / load->rows
                  : hash % 3      ? hash % load->groups
                                  : hash % 7);
}

static Word value_of(size_t row) {
    return (Word)(hash_seeded(2, row) % 2001) - 1000;
}

static void feed(const Load *load, VectorConsumer consumer) {
#pragma omp parallel for schedule(dynamic, 16)
    for (size_t first = 0; first < load->rows; first += VECTOR_ROWS) {
        Vector keys;
        Vector values;
        size_t count = min_u64(load->rows - first, VECTOR_ROWS);
        for (size_t i = 0; i < count; i++) {
            keys[i] = key_of(load, first + i);
            values[i] = value_of(first + i);
        }
        vectors_push(consumer, (Vectors){(const Word *[]){keys, values, values}, count});
    }
}

static void take_groups(void *context, Vectors vectors) {
#pragma omp critical
    for (size_t i = 0; i < vectors.count; i++) {
        Group *group = (Group *)context + vectors.columns[KEY][i];
        *group = (Group){vectors.columns[SUM][i], vectors.columns[MAX][i], group->times + 1};
    }
}

static void expect_groups(const Load *load, const Group *found) {
    Group *expected = memory_new(load->groups, sizeof *expected);
    for (size_t row = 0; row < load->rows; row++) {
        Group *group = &expected[key_of(load, row)];
        Word value = value_of(row);
        *group =
            (Group){group->sum + value, group->times && group->max > value ? group->max : value, 1};
    }
    assert_memory_equal(found, expected, load->groups * sizeof *found);
    free(expected);
}

/* Returns what the kernel said, with the pool's peak as its bytes. */
static Grouped group_rightly(Load load) {
    GroupShape shape = {
        1, 3, {[SUM] = STATE_SUM, [MAX] = STATE_MAX}, &(WordRange){0, (Word)load.groups - 1}};
    Group *found = memory_new(load.groups, sizeof *found);
    Pool pool;
    pool_open(&pool, load.pool_bytes ? load.pool_bytes : GIB);
    Grouped grouped;
    if (load.is_dense) {
        DenseGroups *dense = dense_groups_open(&shape, &pool, THREADS, load.rows);
        assert_non_null(dense);
        feed(&load, dense_groups_consumer(dense));
        grouped = dense_groups_finish(dense, (VectorConsumer){take_groups, found});
    } else {
        Grouper *grouper =
            grouper_open(&shape, &pool, &(Machine){THREADS, 64 * KIB, MIB}, load.rows);
        feed(&load, grouper_consumer(grouper));
        grouped = grouper_finish(grouper, (VectorConsumer){take_groups, found});
    }
    assert_int_equal(pool.refused + pool.used, 0);
    assert_false(grouped.has_overflowed);
    expect_groups(&load, found);
    grouped.bytes = pool.peak;
    pool_close(&pool);
    free(found);
    return grouped;
}

static void skewed_and_sorted_rows_are_merged_by_both_kernels(void **state) {
    (void)state;
    for (const Loops *const *set = loops_available(); *set; set++) {
        loops = *set;
        for (int kind = 0; kind < 4; kind++) {
            Load load = {200000, 20000, .is_sorted = kind % 2, .is_dense = kind / 2};
            assert_int_equal(group_rightly(load).rows, load.rows);
        }
    }
}

static void threads_share_slots_that_are_too_many_to_copy(void **state) {
    (void)state;
    Load load = {400000, 90000, .is_dense = true};
    size_t copy_bytes = load.groups * (2 * sizeof(Word) + 1);
    assert_in_range(group_rightly(load).bytes, copy_bytes, copy_bytes * 3 / 2);
    load.is_sorted = true;
    group_rightly(load);
}

/* One row's group is missing from the cache, and the other's is in it. */
static void a_sum_overflows_in_shared_slots_too(void **state) {
    (void)state;
    GroupShape shape = {1, 3, {[SUM] = STATE_SUM, [MAX] = STATE_MAX}, &(WordRange){0, 89999}};
    Group found[1] = {0};
    Pool pool;
    pool_open(&pool, GIB);
    DenseGroups *dense = dense_groups_open(&shape, &pool, THREADS, 400000);
    Vector keys = {0}, values = {INT64_MAX};
    for (int row = 0; row < 2; row++) {
        vectors_push(dense_groups_consumer(dense),
                     (Vectors){(const Word *[]){keys, values, values}, 1});
    }
    assert_true(dense_groups_finish(dense, (VectorConsumer){take_groups, found}).has_overflowed);
    pool_close(&pool);
}

static void rows_that_all_differ_are_spilled(void **state) {
    (void)state;
    assert_true(group_rightly((Load){200000, 200000, .is_sorted = true}).spilled_rows >= 200000);
}

static void memory_follows_the_groups_and_not_the_rows(void **state) {
    (void)state;
    Load load = {.rows = 1000000, .groups = 10000};
    assert_true(group_rightly(load).bytes > 8 * MIB);
    load.pool_bytes = 2 * MIB;
    group_rightly(load);
}

static void a_pool_joins_its_holes_and_counts_what_it_refuses(void **state) {
    (void)state;
    Pool pool;
    pool_open(&pool, 12 * KIB);
    char *blocks[] = {pool_take(&pool, 1), pool_take(&pool, 4 * KIB), pool_take(&pool, 0)};
    pool_give(&pool, blocks[0], 1);
    pool_give(&pool, blocks[2], 0);
    assert_null(pool_try(&pool, 8 * KIB));
    assert_null(pool_take(&pool, 8 * KIB));
    assert_int_equal(pool.refused, 8 * KIB);
    pool_give(&pool, blocks[1], 4 * KIB);
    assert_ptr_equal(pool_take(&pool, 12 * KIB), blocks[0]);
    pool_close(&pool);
}

int main(void) {
    omp_set_num_threads(THREADS);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(skewed_and_sorted_rows_are_merged_by_both_kernels),
        cmocka_unit_test(threads_share_slots_that_are_too_many_to_copy),
        cmocka_unit_test(a_sum_overflows_in_shared_slots_too),
        cmocka_unit_test(rows_that_all_differ_are_spilled),
        cmocka_unit_test(memory_follows_the_groups_and_not_the_rows),
        cmocka_unit_test(a_pool_joins_its_holes_and_counts_what_it_refuses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
