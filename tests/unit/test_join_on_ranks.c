/* The distributed join against a nested loop. Runs on 6 ranks, and needs at least 4. */
#include "kernels/base/memory.h"
#include "kernels/simd/loops.h"
#include "tests/unit/support/join_case.h"
#include "tests/unit/support/random_plan.h"
#include "tests/unit/support/support.h"

#include <stdlib.h>

static Cluster world;

enum { NUL = 999 };

static void expect_right(const JoinCase *test, CaseOutcome outcome, uint64_t seed) {
    if (outcome.problem[0] && world.rank > 0) {
        fail();
    } else if (outcome.problem[0]) {
        fail_msg("%s: seed %d, %s join, %s, %d ranks", outcome.problem, (int)seed,
                 join_type_names[test->spec.type], test->spec.strategy->name, test->ranks);
    }
}

/* Runs the case under every sound strategy, on 1 to 4 ranks. */
static void expect_rows(const uint64_t *left, size_t left_count, const uint64_t *right,
                        size_t right_count, JoinType type, uint64_t rows) {
    for (int ranks = 1; ranks <= 4; ranks++) {
        JoinCase test = {
            {test_table(left, left_count, NUL, ranks), test_table(right, right_count, NUL, ranks)},
            .ranks = ranks};
        for (size_t i = 0; i < SOUND_STRATEGIES; i++) {
            test.spec = test_spec(type, strategies[i]);
            CaseOutcome outcome = join_case_check(&world, &test);
            expect_right(&test, outcome, 0);
            assert_int_equal(outcome.rows, rows);
        }
        join_case_free(&test);
    }
}

static void two_node_right_join_has_two_rows_unless_naive(void **state) {
    (void)state;
    const uint64_t left[] = {1, 2};
    const uint64_t right[] = {2, 1};
    expect_rows(left, 2, right, 2, JOIN_RIGHT, 2);
    JoinCase test = {{test_table(left, 2, NUL, 2), test_table(right, 2, NUL, 2)},
                     test_spec(JOIN_RIGHT, &strategy_naive_broadcast),
                     .ranks = 2};
    CaseOutcome outcome = join_case_check(&world, &test);
    assert_int_equal(outcome.rows, 4);
    assert_string_equal(outcome.problem, "wrong pairs, and the verifier says so");
    join_case_free(&test);
}

static void full_join_with_an_empty_side(void **state) {
    (void)state;
    const uint64_t keys[] = {0, UINT64_MAX, NUL, 0};
    expect_rows(keys, 0, keys, 4, JOIN_FULL, 4);
    expect_rows(keys, 4, keys, 0, JOIN_FULL, 4);
    expect_rows(keys, 0, keys, 0, JOIN_FULL, 0);
}

static void left_join_whose_hot_key_is_on_the_right(void **state) {
    (void)state;
    uint64_t right[200];
    for (size_t i = 0; i < LENGTH(right); i++) {
        right[i] = 7;
    }
    expect_rows((const uint64_t[]){7, 8, NUL}, 3, right, LENGTH(right), JOIN_LEFT, 202);
    expect_rows((const uint64_t[]){7, 8, NUL}, 3, right, LENGTH(right), JOIN_SEMI, 1);
}

static void not_in_when_one_rank_alone_sees_the_null(void **state) {
    (void)state;
    const uint64_t left[] = {1, 2, 3, 4, NUL};
    const uint64_t right[] = {1, 9, 9, NUL};
    expect_rows(left, 5, right, 4, JOIN_NOT_IN, 0);
    expect_rows(left, 5, right, 3, JOIN_NOT_IN, 3);
    expect_rows(left, 5, right, 0, JOIN_NOT_IN, 5);
}

/* Keys come from a pool that starts with the awkward ones. A few of them may take most rows. */
static TestTable random_table(Random *random, size_t most_rows, uint64_t pool, int ranks) {
    static const uint64_t awkward[] = {0, UINT64_MAX, (uint64_t)1 << 63, (uint64_t)1 << 32, 1};
    size_t count =
        one_in(random, 12) ? 0 : random_below(random, one_in(random, 4) ? 12 : most_rows);
    uint64_t hot_percent = one_in(random, 2) ? random_below(random, most_rows > 1000 ? 8 : 101) : 0;
    uint64_t first_hot = random_below(random, 4);
    uint64_t null_percent = one_in(random, 3) ? random_below(random, 60) : 0;
    uint64_t holders = 1 + random_below(random, (uint64_t)ranks);
    TestTable table = {memory_new(count, sizeof(NewRow)), count,
                       (Storage)random_below(random, STORED_BY_COLUMN + 1),
                       one_in(random, 3) ? 1 + random_below(random, most_rows > 1000 ? 60 : 700)
                                         : 0,
                       .is_fixed = count % 2};
    for (size_t i = 0; i < count; i++) {
        uint64_t number = random_below(random, 100) < hot_percent
                              ? first_hot + random_below(random, 3)
                              : random_below(random, pool);
        uint64_t key = number < LENGTH(awkward) ? awkward[number] : number << (pool % 40);
        table.rows[i] = (NewRow){{key, i + 1},
                                 0,
                                 (uint32_t)random_below(random, holders),
                                 random_below(random, 100) < null_percent};
    }
    return table;
}

static JoinCase random_case(uint64_t seed, size_t most_rows) {
    static const uint64_t wrong_hot_keys[] = {1, 12345, UINT64_MAX, 1};
    Random random = {seed << 32};
    JoinCase test = {
        .spec = test_spec((JoinType)(seed % JOIN_TYPES), strategies[seed % SOUND_STRATEGIES])};
    test.ranks = 1 + (int)random_below(&random, (uint64_t)world.size);
    uint64_t pool = 1 + most_rows / 40 + random_below(&random, 2 * most_rows);
    for (Side side = LEFT; side < SIDES; side++) {
        test.tables[side] = random_table(&random, most_rows, pool, test.ranks);
    }
    if (test.tables[LEFT].storage == STORED_REPLICATED &&
        test.tables[RIGHT].storage == STORED_REPLICATED) {
        test.tables[LEFT].storage = STORED_BY_ID;
    }
    JoinSpec *spec = &test.spec;
    spec->seed = seed;
    spec->machine = (Machine){1 + (int)random_below(&random, 3),
                              most_rows * (size_t)(1 + random_below(&random, 8)), 64 * most_rows};
    spec->schedule = (Schedule){
        one_in(&random, 2), random_below(&random, 3),
        .transport = (Transport)(TRANSPORT_ALLTOALLV + hash_mix(seed) % (TRANSPORTS - 1))};
    test.host_seed = seed;
    spec->detection = (Detection)random_below(&random, DETECT_GAUSSDB + 1);
    spec->broadcast_side = (Side)random_below(&random, SIDES + 1);
    spec->hot_keys = one_in(&random, 5) ? wrong_hot_keys : NULL;
    spec->hot_key_count = spec->hot_keys ? LENGTH(wrong_hot_keys) : 0;
    const Loops *const *sets = loops_available();
    loops = sets[random_below(&random, sets[2] ? 3 : sets[1] ? 2 : 1)];
    prefetch_goes_to_l1 = seed % 3;
    return test;
}

static void random_joins_equal_a_nested_loop(void **state) {
    (void)state;
    uint64_t with_hot_keys = 0;
    uint64_t with_partitions = 0;
    for (uint64_t seed = 0; seed < case_count(12 * (uint64_t)JOIN_TYPES * SOUND_STRATEGIES);
         seed++) {
        JoinCase test = random_case(seed, 400);
        CaseOutcome outcome = join_case_check(&world, &test);
        expect_right(&test, outcome, seed);
        with_hot_keys += outcome.hot_keys > 0;
        with_partitions += outcome.partitions > 1;
        join_case_free(&test);
    }
    assert_true(with_hot_keys >= case_count(100) && with_partitions >= case_count(50));
}

static void random_plans_equal_a_nested_loop(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < case_count(10 * (uint64_t)JOIN_TYPES); seed++) {
        JoinCase test = random_case(seed + 3000, 400);
        test.spec.strategy = &strategy_random;
        expect_right(&test, join_case_check(&world, &test), seed);
        join_case_free(&test);
    }
}

/* Gives half of each side a key of its own, which hashing puts on one node. */
static void pile_up_keys(JoinCase *test) {
    for (Side side = LEFT; side < SIDES; side++) {
        for (size_t i = 0; i < test->tables[side].count; i += 2) {
            test->tables[side].rows[i].row.key = UINT64_MAX - 1 - side;
        }
    }
}

/* Large enough for full pages, many rounds, shared probing and several memory passes. */
static void large_random_joins_keep_within_tight_limits(void **state) {
    (void)state;
    uint64_t with_passes = 0;
    uint64_t with_blocks = 0;
    for (uint64_t seed = 0; seed < case_count(2 * (uint64_t)JOIN_TYPES * SOUND_STRATEGIES);
         seed++) {
        JoinCase test = random_case(seed, 60000);
        if (seed % 5 == 0) {
            pile_up_keys(&test);
        }
        test.skips_nested_loop = true;
        test.spec.memory_limit = seed % 3 ? 700 * KIB + hash_mix(seed) % (600 * KIB) : GIB;
        CaseOutcome outcome = join_case_check(&world, &test);
        expect_right(&test, outcome, seed);
        with_passes += outcome.passes > 1;
        with_blocks += outcome.had_blocks;
        join_case_free(&test);
    }
    assert_true(with_passes >= case_count(10) && with_blocks >= case_count(1));
}

/* Gives a part of the rows, on some sides, one key. */
static void heat_key(Random *random, JoinCase *test) {
    for (Side side = LEFT; side < SIDES; side++) {
        size_t rows = one_in(random, 3) ? 0 : random_below(random, 4000);
        for (size_t i = 0; i < rows && i < test->tables[side].count; i++) {
            test->tables[side].rows[i].row.key = 1;
        }
    }
}

/* Where the budget has nothing to spare, with up to 24 threads' buffers and few threads. */
static void random_joins_repeat_at_the_least_limit_that_fits(void **state) {
    (void)state;
    uint64_t with_blocks = 0;
    for (uint64_t seed = 0; seed < case_count((uint64_t)JOIN_TYPES * SOUND_STRATEGIES); seed++) {
        Random random = {seed};
        JoinCase test = random_case(seed + 1000, 20000);
        heat_key(&random, &test);
        test.skips_nested_loop = test.raises_limit = test.runs_twice = true;
        test.spec.memory_limit = one_in(&random, 2) ? 1 : random_below(&random, 2 * MIB);
        if (one_in(&random, 3)) {
            test.granted_threads = test.spec.machine.threads;
            test.spec.machine.threads += (int)random_below(&random, 22);
        }
        CaseOutcome outcome = join_case_check(&world, &test);
        expect_right(&test, outcome, seed);
        with_blocks += outcome.had_blocks;
        join_case_free(&test);
    }
    assert_true(with_blocks >= case_count(5));
}

static void tuples_of_any_length_keep_within_the_least_limit(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < case_count(2 * (uint64_t)SOUND_STRATEGIES); seed++) {
        JoinCase test = random_case(seed + 2000, 60);
        test.tables[seed % SIDES].most_payload = MAX_PAYLOAD_BYTES;
        test.tables[seed / SIDES % SIDES].most_payload = MAX_PAYLOAD_BYTES;
        test.tables[LEFT].is_fixed = test.tables[RIGHT].is_fixed = false;
        test.raises_limit = true;
        test.spec.memory_limit = 1;
        expect_right(&test, join_case_check(&world, &test), seed);
        join_case_free(&test);
    }
}

/* `hot` rows have the key 0, and the others a key of their own. */
static TestTable table_with_hot_key(size_t hot, size_t others, uint64_t first_other, int ranks) {
    uint64_t *keys = memory_new(hot + others, sizeof *keys);
    for (size_t i = 0; i < others; i++) {
        keys[hot + i] = first_other + i;
    }
    TestTable table = test_table(keys, hot + others, UINT64_MAX, ranks);
    free(keys);
    return table;
}

static void a_key_too_large_on_both_sides_is_joined_in_blocks(void **state) {
    (void)state;
    enum { LEFT_HOT = 6000, RIGHT_HOT = 5000, OTHERS = 900, SHARED = 600 };
    const uint64_t pairs = (uint64_t)LEFT_HOT * RIGHT_HOT + SHARED;
    const uint64_t lone = OTHERS - SHARED;
    const uint64_t rows[JOIN_TYPES] = {
        pairs, pairs + lone, pairs + lone, pairs + 2 * lone, LEFT_HOT + SHARED, lone, lone};
    for (JoinType type = 0; type < JOIN_TYPES; type++) {
        JoinCase test = {{table_with_hot_key(LEFT_HOT, OTHERS, 1, 2),
                          table_with_hot_key(RIGHT_HOT, OTHERS, 1 + lone, 2)},
                         test_spec(type, &strategy_redistribute),
                         .ranks = 2,
                         .skips_nested_loop = true};
        test.spec.memory_limit = 320 * KIB;
        test.spec.machine.private_cache = type % 2 ? 256 * KIB : 2 * KIB;
        CaseOutcome outcome = join_case_check(&world, &test);
        expect_right(&test, outcome, 0);
        assert_int_equal(outcome.rows, rows[type]);
        assert_true(outcome.had_blocks);
        join_case_free(&test);
    }
}

static void a_payload_that_reaches_the_wrong_row_is_caught(void **state) {
    (void)state;
    JoinCase test = {{table_with_hot_key(50, 50, 1, 3), table_with_hot_key(1, 50, 1, 3)},
                     test_spec(JOIN_INNER, &strategy_redistribute),
                     .ranks = 3};
    test.tables[LEFT].most_payload = 100;
    expect_right(&test, join_case_check(&world, &test), 0);
    test.swaps_payloads = true;
    assert_string_equal(join_case_check(&world, &test).problem, "the verifier disagrees");
    join_case_free(&test);
}

static void tables_that_lie_by_their_keys_stay_where_they_are(void **state) {
    (void)state;
    JoinCase test = {{table_with_hot_key(0, 300, 1, 3), table_with_hot_key(0, 300, 4, 3)},
                     .ranks = 3};
    const Strategy *const sparing[] = {&strategy_redistribute, &strategy_partial,
                                       &strategy_balanced, &strategy_auto};
    for (size_t i = 0; i < LENGTH(sparing); i++) {
        test.spec = test_spec(JOIN_FULL, sparing[i]);
        CaseOutcome outcome = join_case_check(&world, &test);
        expect_right(&test, outcome, 0);
        assert_int_equal(outcome.bytes_sent, 0);
    }
    test.tables[RIGHT].rows[7].node = (test.tables[RIGHT].rows[7].node + 1) % 3;
    test.spec = test_spec(JOIN_FULL, &strategy_redistribute);
    CaseOutcome outcome = join_case_check(&world, &test);
    expect_right(&test, outcome, 0);
    assert_true(outcome.bytes_sent > 0);
    join_case_free(&test);
}

int main(int argc, char **argv) {
    world = support_start_ranks(&argc, &argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_node_right_join_has_two_rows_unless_naive),
        cmocka_unit_test(full_join_with_an_empty_side),
        cmocka_unit_test(left_join_whose_hot_key_is_on_the_right),
        cmocka_unit_test(not_in_when_one_rank_alone_sees_the_null),
        cmocka_unit_test(a_key_too_large_on_both_sides_is_joined_in_blocks),
        cmocka_unit_test(a_payload_that_reaches_the_wrong_row_is_caught),
        cmocka_unit_test(tables_that_lie_by_their_keys_stay_where_they_are),
        cmocka_unit_test(random_joins_equal_a_nested_loop),
        cmocka_unit_test(random_plans_equal_a_nested_loop),
        cmocka_unit_test(large_random_joins_keep_within_tight_limits),
        cmocka_unit_test(random_joins_repeat_at_the_least_limit_that_fits),
        cmocka_unit_test(tuples_of_any_length_keep_within_the_least_limit),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    cluster_stop(&world);
    return failed;
}
