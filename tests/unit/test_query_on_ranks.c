/* Whole queries against nested loops. Runs on 6 ranks, and needs at least 4. */
#include "kernels/base/memory.h"
#include "mpi/plan/strategy.h"
#include "tests/unit/support/query_case.h"

#include <stdlib.h>

static Cluster world;

static QueryOutcome expect_right(const QueryCase *test, uint64_t seed) {
    QueryOutcome outcome = query_case_check(&world, test);
    if (outcome.problem[0] && world.rank > 0) {
        fail();
    } else if (outcome.problem[0]) {
        fail_msg("%s: seed %d, %s, %d ranks", outcome.problem, (int)seed, test->spec.strategy->name,
                 test->ranks);
    }
    return outcome;
}

static Column column_of(const QueryCase *test, size_t number, size_t place) {
    return query_columns(test->query, number).items[place];
}

/* The root hands up all that it has. */
static size_t add_root(QueryCase *test, const Operator *op) {
    size_t number = query_add(test->query, op);
    test->query->outputs = query_columns(test->query, number);
    return number;
}

/* On the first columns of both. */
static size_t add_join(QueryCase *test, JoinType type, size_t left, size_t right, size_t keys) {
    Operator op = {OPERATOR_JOIN, {left, right}, .join = {type, .key_count = keys}};
    for (size_t i = 0; i < keys; i++) {
        op.join.keys[i] =
            (JoinKey){.columns = {column_of(test, left, i), column_of(test, right, i)}};
    }
    return add_root(test, &op);
}

/* Of the second column, and of the third too if it is wide, by the first. */
static size_t add_aggregate(QueryCase *test, size_t input, Function function, bool is_wide) {
    Operator op = {OPERATOR_AGGREGATE, {input}, .aggregation.aggregate_count = 1};
    columns_add(&op.aggregation.groups, column_of(test, input, 0));
    Aggregate *aggregate = op.aggregation.aggregates;
    *aggregate =
        (Aggregate){function,
                    {column_of(test, input, 1), is_wide ? column_of(test, input, 2) : NO_COLUMN},
                    {query_add_column(test->query, "result"), NO_COLUMN}};
    aggregate->result.high =
        function == FUNCTION_SUM ? query_add_column(test->query, "high") : NO_COLUMN;
    return add_root(test, &op);
}

/* Rows of a key and their own number, which starts again after 10,007. The first `hot_rows` have
 * the key 0. */
static size_t add_numbered(QueryCase *test, size_t rows, size_t hot_rows, bool is_stored_by_key) {
    Word(*words)[2] = memory_new(rows, sizeof *words);
    for (size_t row = 0; row < rows; row++) {
        words[row][0] = row < hot_rows ? 0 : (Word)row;
        words[row][1] = (Word)row % 10007;
    }
    size_t number = query_case_scan(test, (Word *)words, rows, 2);
    Scan *scan = &test->query->operators[number].scan;
    if (is_stored_by_key) {
        scan->storage = STORED_BY_COLUMN;
        columns_add(&scan->stored_by, scan->columns.items[0]);
    }
    free(words);
    return number;
}

static void rows_that_lie_together_are_not_exchanged(void **state) {
    (void)state;
    QueryCase test = query_case_new(4, &strategy_redistribute);
    size_t first = add_numbered(&test, 500, 0, false);
    size_t moved = add_join(&test, JOIN_INNER, first, add_numbered(&test, 400, 0, false), 1);
    size_t by_two_keys = add_join(&test, JOIN_LEFT, moved, add_numbered(&test, 300, 0, true), 2);
    size_t grouped = add_aggregate(&test, by_two_keys, FUNCTION_COUNT_DISTINCT, false);
    size_t last = add_join(&test, JOIN_SEMI, grouped, add_numbered(&test, 200, 0, true), 1);
    QueryOutcome outcome = expect_right(&test, 0);
    assert_int_equal(outcome.rows, 200);
    assert_true(outcome.bytes_sent[moved] > 0);
    assert_int_equal(outcome.bytes_sent[by_two_keys] + outcome.bytes_sent[grouped] +
                         outcome.bytes_sent[last],
                     0);
    query_case_free(&test);
}

static void an_output_on_a_grid_is_not_taken_for_hashed(void **state) {
    (void)state;
    QueryCase test = query_case_new(4, &strategy_partial);
    size_t skewed = add_numbered(&test, 900, 600, false);
    size_t joined = add_join(&test, JOIN_INNER, skewed, add_numbered(&test, 900, 0, true), 1);
    size_t grouped = add_aggregate(&test, joined, FUNCTION_SUM, false);
    QueryOutcome outcome = expect_right(&test, 0);
    assert_int_equal(outcome.hot_keys[joined], 1);
    assert_int_equal(outcome.rows, 301);
    assert_true(outcome.bytes_sent[grouped] > 0);
    query_case_free(&test);
}

static void the_naive_swap_is_caught(void **state) {
    (void)state;
    QueryCase test = query_case_new(2, &strategy_naive_broadcast);
    size_t small = add_numbered(&test, 10, 0, false);
    add_join(&test, JOIN_LEFT, small, add_numbered(&test, 100, 0, false), 1);
    QueryOutcome outcome = query_case_check(&world, &test);
    assert_int_equal(outcome.rows, 20);
    assert_string_equal(outcome.problem, "wrong rows, and the verifier says so");
    query_case_free(&test);
}

static void a_hot_group_of_distinct_values_is_split(void **state) {
    (void)state;
    for (size_t i = 0; i < SOUND_STRATEGIES; i++) {
        QueryCase test = query_case_new(6, strategies[i]);
        test.skips_nested_loop = true;
        size_t grouped = add_aggregate(&test, add_numbered(&test, 12000, 11000, false),
                                       FUNCTION_COUNT_DISTINCT, false);
        QueryOutcome outcome = expect_right(&test, 0);
        bool splits = strategy_sampling(strategies[i]).detection != DETECT_NOTHING;
        assert_int_equal(outcome.rows, 1001);
        double most = strategies[i] == &strategy_salt ? 1.35 : 1.1; /* salts fall unevenly */
        assert_true(splits ? outcome.load_ratios[grouped] < most
                           : outcome.load_ratios[grouped] > 2.5);
        query_case_free(&test);
    }
}

static void keys_with_one_hash_do_not_match(void **state) {
    (void)state;
    const Word left[] = {1, 5, 3, 3};
    const Word right[] = {2, (Word)(key_fold(1, 5, 0) - key_fold(2, 0, 0)), 3, 3};
    assert_int_equal(key_fold(1, left[1], 0), key_fold(2, right[1], 0));
    static const uint64_t ROWS[] = {1, 2, 2, 3, 1, 1};
    for (int round = 0; round < 2 * (int)LENGTH(ROWS); round++) {
        QueryCase test = query_case_new(1 + round % 2, &strategy_redistribute);
        size_t first = query_case_scan(&test, left, 2, 2);
        add_join(&test, (JoinType)(round / 2), first, query_case_scan(&test, right, 2, 2), 2);
        assert_int_equal(expect_right(&test, 0).rows, ROWS[round / 2]);
        query_case_free(&test);
    }
}

static void a_sum_overflows_only_if_its_total_does(void **state) {
    (void)state;
    const Word high = INT64_MAX / 3 * 2;
    const Word words[] = {1, 0, high, 1, 0, high, 1, 0, -high};
    for (size_t rows = 2; rows <= 3; rows++) {
        QueryCase test = query_case_new(2, &strategy_auto);
        add_aggregate(&test, query_case_scan(&test, words, rows, 3), FUNCTION_SUM, true);
        assert_int_equal(expect_right(&test, 0).status, rows == 2 ? STATUS_BAD_INPUT : STATUS_OK);
        query_case_free(&test);
    }
}

/* The middle rows are 30 times the limit, and one probe row's alone fill many rounds. */
static void rows_between_two_exchanges_are_not_stored(void **state) {
    (void)state;
    for (int threads = 1; threads <= 2; threads++) {
        QueryCase test = query_case_new(3, &strategy_redistribute);
        test.skips_nested_loop = true;
        test.spec.machine.threads = threads;
        test.spec.memory_limit = MIB;
        size_t first = add_numbered(&test, 1000, 1000, false);
        size_t many = add_join(&test, JOIN_INNER, first, add_numbered(&test, 1000, 1000, false), 1);
        size_t last = add_join(&test, JOIN_LEFT, many, add_numbered(&test, 500, 0, false), 1);
        test.query->operators[last].join.keys->columns[LEFT] = column_of(&test, first, 1);
        QueryOutcome outcome = expect_right(&test, 0);
        assert_int_equal(outcome.status, STATUS_OK);
        assert_int_equal(outcome.rows, 1000000);
        assert_int_equal(outcome.passes[last], 1);
        assert_true(outcome.bytes_sent[last] > 20 * MIB);
        query_case_free(&test);
    }
}

static void repeated_keys_behind_a_full_exchange_lose_no_pairs(void **state) {
    (void)state;
    QueryCase test = query_case_new(2, &strategy_redistribute);
    test.skips_nested_loop = true;
    test.spec.schedule.round_bytes = 1;
    size_t first = add_numbered(&test, 5000, 0, false);
    add_join(&test, JOIN_INNER, first, add_numbered(&test, 4000, 2, false), 1);
    assert_int_equal(expect_right(&test, 0).rows, 4000);
    query_case_free(&test);
}

static void a_build_side_past_the_limit_is_joined_in_passes(void **state) {
    (void)state;
    for (JoinType type = 0; type < JOIN_TYPES; type++) {
        QueryCase test = query_case_new(1 + (int)type % 3, strategies[type % 2]);
        test.skips_nested_loop = true;
        test.spec.memory_limit = MIB;
        size_t first = add_numbered(&test, 45000, 0, false);
        size_t probed = add_join(&test, JOIN_LEFT, first, add_numbered(&test, 10, 0, false), 1);
        size_t last = add_join(&test, type, probed, add_numbered(&test, 40000, 0, false), 2);
        QueryOutcome outcome = expect_right(&test, type);
        assert_int_equal(outcome.status, STATUS_OK);
        assert_true(outcome.passes[last] > 1);
        query_case_free(&test);
    }
}

static void a_repeated_dense_key_makes_no_limit_too_small(void **state) {
    (void)state;
    for (uint64_t limit = 512 * KIB; limit <= 4 * MIB; limit *= 2) {
        QueryCase test = query_case_new(2, &strategy_redistribute);
        test.skips_nested_loop = true;
        test.spec.memory_limit = limit;
        size_t first = add_numbered(&test, 70000, 0, false);
        add_join(&test, JOIN_INNER, first, add_numbered(&test, 60000, 2, false), 1);
        assert_int_equal(expect_right(&test, 0).status, STATUS_OK);
        query_case_free(&test);
    }
}

/* Ten of the first table's rows make all of the output, which most samples miss. */
static void an_output_that_the_sample_missed_is_not_stored(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 4; seed++) {
        QueryCase test = query_case_new(2, &strategy_broadcast);
        test.skips_nested_loop = true;
        test.spec.seed = seed;
        test.spec.memory_limit = 4 * MIB;
        size_t first = add_numbered(&test, 60000, 10, false);
        size_t many =
            add_join(&test, JOIN_INNER, first, add_numbered(&test, 30000, 30000, false), 1);
        add_join(&test, JOIN_INNER, many, add_numbered(&test, 500, 0, false), 1);
        QueryOutcome outcome = expect_right(&test, seed);
        assert_int_equal(outcome.status, STATUS_OK);
        assert_int_equal(outcome.rows, 300000);
        query_case_free(&test);
    }
}

static void passes_that_multiply_are_refused(void **state) {
    (void)state;
    QueryCase test = query_case_new(1, &strategy_redistribute);
    test.skips_nested_loop = true;
    test.spec.memory_limit = MIB;
    size_t rows = add_numbered(&test, 60000, 0, false);
    for (int join = 0; join < 4; join++) {
        rows = add_join(&test, JOIN_INNER, rows, add_numbered(&test, 50000, 0, false), 2);
    }
    assert_int_equal(expect_right(&test, 0).status, STATUS_NO_MEMORY);
    query_case_free(&test);
}

static void dense_keys_index_an_array_unless_one_repeats(void **state) {
    (void)state;
    for (int round = 0; round < 2 * JOIN_FULL + 2; round++) {
        bool repeats = round % 2;
        QueryCase test = query_case_new(3, strategies[round / 2 % 2]);
        size_t small = add_numbered(&test, 50, 0, false);
        size_t built =
            add_join(&test, JOIN_SEMI, add_numbered(&test, 100, 1 + repeats, false), small, 1);
        size_t last =
            add_join(&test, (JoinType)(round / 2), built, add_numbered(&test, 400, 30, false), 1);
        assert_int_equal(expect_right(&test, 0).uses_array[last], !repeats);
        query_case_free(&test);
    }
}

/* As many rows as keys in their range, of which one is missing and one repeats. */
static void a_key_that_only_looks_primary_is_hashed(void **state) {
    (void)state;
    QueryCase test = query_case_new(2, &strategy_partial);
    size_t first = add_numbered(&test, 300, 100, false);
    size_t built = add_join(&test, JOIN_INNER, first, add_numbered(&test, 100, 2, false), 1);
    add_join(&test, JOIN_INNER, built, add_numbered(&test, 10, 0, false), 1);
    QueryOutcome outcome = expect_right(&test, 0);
    assert_int_equal(outcome.rows, 200);
    assert_false(outcome.uses_array[built]);
    query_case_free(&test);
}

static void groups_merge_before_they_move_only_if_rows_repeat(void **state) {
    (void)state;
    for (size_t hot_rows = 0; hot_rows <= 20000; hot_rows += 20000) {
        QueryCase test = query_case_new(2, &strategy_redistribute);
        test.skips_nested_loop = true;
        size_t grouped =
            add_aggregate(&test, add_numbered(&test, 140000, hot_rows, false), FUNCTION_SUM, false);
        assert_int_equal(expect_right(&test, 0).merges_first[grouped], hot_rows > 0);
        query_case_free(&test);
    }
}

static void random_trees_equal_nested_loops(void **state) {
    (void)state;
    uint64_t with_rows = 0;
    for (uint64_t seed = 0; seed < case_count(200); seed++) {
        QueryCase test = query_case_random(&(Random){seed << 32}, world.size, 120);
        TestRows rows = {0};
        if (query_nested_loop(&test, &rows)) {
            QueryOutcome outcome = expect_right(&test, seed);
            assert_int_equal(outcome.status, STATUS_OK);
            with_rows += outcome.rows > 1;
        }
        free(rows.items);
        query_case_free(&test);
    }
    assert_true(with_rows > case_count(100));
}

/* These fill the groupers' caches, and make them spill and compact. */
static void large_random_trees_keep_to_the_limit_or_name_one_that_does(void **state) {
    (void)state;
    uint64_t refused = 0;
    for (uint64_t seed = 0; seed < case_count(16); seed++) {
        Random random = {seed << 32};
        QueryCase test = query_case_random(&random, 3, 12000);
        test.skips_nested_loop = true;
        test.spec.memory_limit = (256 * KIB) << random_below(&random, 6);
        QueryOutcome outcome = expect_right(&test, seed);
        if (outcome.status == STATUS_NO_MEMORY) {
            assert_true(outcome.needed_bytes > test.spec.memory_limit);
            test.spec.memory_limit = max_u64(outcome.needed_bytes, outcome.ample_bytes);
            assert_int_equal(expect_right(&test, seed).status, STATUS_OK);
            refused++;
        }
        query_case_free(&test);
    }
    assert_in_range(refused, 1, case_count(15));
}

int main(int argc, char **argv) {
    world = support_start_ranks(&argc, &argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_that_lie_together_are_not_exchanged),
        cmocka_unit_test(an_output_on_a_grid_is_not_taken_for_hashed),
        cmocka_unit_test(the_naive_swap_is_caught),
        cmocka_unit_test(a_hot_group_of_distinct_values_is_split),
        cmocka_unit_test(keys_with_one_hash_do_not_match),
        cmocka_unit_test(a_sum_overflows_only_if_its_total_does),
        cmocka_unit_test(rows_between_two_exchanges_are_not_stored),
        cmocka_unit_test(repeated_keys_behind_a_full_exchange_lose_no_pairs),
        cmocka_unit_test(a_build_side_past_the_limit_is_joined_in_passes),
        cmocka_unit_test(a_repeated_dense_key_makes_no_limit_too_small),
        cmocka_unit_test(an_output_that_the_sample_missed_is_not_stored),
        cmocka_unit_test(passes_that_multiply_are_refused),
        cmocka_unit_test(dense_keys_index_an_array_unless_one_repeats),
        cmocka_unit_test(a_key_that_only_looks_primary_is_hashed),
        cmocka_unit_test(groups_merge_before_they_move_only_if_rows_repeat),
        cmocka_unit_test(random_trees_equal_nested_loops),
        cmocka_unit_test(large_random_trees_keep_to_the_limit_or_name_one_that_does),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    cluster_stop(&world);
    return failed;
}
