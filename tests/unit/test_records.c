#include "harness/results/figures.h"
#include "harness/results/result.h"
#include "tests/unit/support/support.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* A round of `auto` on one rank, all of whose time is in one phase. */
static Benchmark round_with(const char *plan, Phase phase, double seconds, uint64_t bytes) {
    Benchmark round = {
        .name = text_copy("a"), .strategy = text_copy("auto"), .ranks = 1, .input_rows = 100};
    RankRecord rank = {.peak_join_bytes = bytes};
    rank.phase_seconds[phase] = seconds;
    LIST_ADD(&round.execution.per_rank, rank);
    round.execution.plan.chosen = text_copy(plan);
    round.timing.first_seconds = 10 * seconds;
    LIST_ADD(&round.timing.seconds, seconds);
    return round;
}

static const Benchmark *add(Result *result, Benchmark round) {
    return result_add(result, &round, NULL);
}

static void each_round_is_filed_under_the_plan_that_it_ran(void **state) {
    (void)state;
    Result result = {0};
    add(&result, round_with("broadcast", PHASE_PROBE, 1, 500));
    add(&result, round_with("balanced", PHASE_PROBE, 4, 70));
    const Benchmark *record = add(&result, round_with("balanced", PHASE_PROBE, 6, 70));
    assert_string_equal(record->execution.plan.chosen, "balanced");
    assert_int_equal(record->execution.per_rank.items[0].peak_join_bytes, 70);
    assert_int_equal(rounds_of_plan(record, &record->execution).rounds, 2);
    assert_true(rounds_of_plan(record, &record->execution).median_seconds == 5);
    assert_true(record->execution.per_rank.items[0].phase_seconds[PHASE_PROBE] == 5);
    const Execution *other = rounds_execution_of(record, "broadcast");
    assert_int_equal(other->per_rank.items[0].peak_join_bytes, 500);
    assert_true(rounds_of_plan(record, other).median_seconds == 1);
    assert_true(record->timing.median_seconds == 4);
    assert_true(record->timing.first_seconds == 10);
    result_free(&result);
}

static void the_phases_of_all_rounds_add_up_to_the_median(void **state) {
    (void)state;
    Result result = {0};
    add(&result, round_with(NULL, PHASE_PROBE, 1, 0));
    add(&result, round_with(NULL, PHASE_EXCHANGE, 3, 0));
    double seconds[PHASES];
    rounds_divide_time(add(&result, round_with(NULL, PHASE_EXCHANGE, 4, 0)), seconds);
    assert_true(seconds[PHASE_PROBE] == 3.0 / 8);
    assert_true(seconds[PHASE_EXCHANGE] == 21.0 / 8);
    result_free(&result);
}

static void one_failed_round_fails_the_benchmark(void **state) {
    (void)state;
    Result result = {0};
    add(&result, round_with(NULL, PHASE_PROBE, 1, 0));
    add(&result, (Benchmark){.name = text_copy("a"), .status = RUN_WRONG});
    const Benchmark *record = add(&result, round_with(NULL, PHASE_PROBE, 1, 0));
    assert_int_equal(record->status, RUN_WRONG);
    assert_int_equal(record->timing.seconds.count, 0);
    result_free(&result);
}

/* Whether `copy` has every member of `original`, with the same value. */
static bool covers(json_t *copy, json_t *original) { // NOLINT(misc-no-recursion)
    if (json_is_number(original)) {
        return json_is_number(copy) && json_number_value(copy) == json_number_value(original);
    }
    if (!json_is_object(original) && !json_is_array(original)) {
        return json_equal(copy, original);
    }
    bool all = copy && json_typeof(copy) == json_typeof(original) &&
               json_array_size(copy) == json_array_size(original);
    for (size_t i = 0; i < json_array_size(original); i++) {
        all &= covers(json_array_get(copy, i), json_array_get(original, i));
    }
    const char *name = NULL;
    json_t *member = NULL;
    json_object_foreach(original, name, member) {
        all &= covers(json_object_get(copy, name), member);
    }
    return all;
}

static void released_files_lose_no_member_in_the_structs(void **state) {
    (void)state;
    static const char *const paths[] = {"tests/data/format-1.json",
                                        "tests/data/format-1-skew.json"};
    char *folder = support_make_folder();
    char *path = memory_printf("%s/copy.json", folder);
    for (size_t i = 0; i < LENGTH(paths); i++) {
        Results results = {0};
        Error error = {0};
        assert_int_equal(results_read(&results, paths[i], &error), STATUS_OK);
        assert_int_equal(result_write(&results.items[0], path, &error), STATUS_OK);
        json_t *original = json_load_file(paths[i], 0, NULL);
        json_t *copy = json_load_file(path, 0, NULL);
        /* Google Benchmark's members are for its own tools, and are not loaded. */
        static const char *const foreign[] = {"host_name", "mhz_per_cpu", "cpu_scaling_enabled",
                                              "load_avg", "library_build_type"};
        for (size_t n = 0; n < LENGTH(foreign); n++) {
            json_object_del(json_object_get(original, "context"), foreign[n]);
        }
        json_object_del(original, "benchmarks");
        assert_true(covers(copy, original));
        json_decref(original);
        json_decref(copy);
        results_free(&results);
    }
    free(path);
    support_remove_folder(folder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_round_is_filed_under_the_plan_that_it_ran),
        cmocka_unit_test(the_phases_of_all_rounds_add_up_to_the_median),
        cmocka_unit_test(one_failed_round_fails_the_benchmark),
        cmocka_unit_test(released_files_lose_no_member_in_the_structs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
