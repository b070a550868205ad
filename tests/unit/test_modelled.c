/* Modelled predictions against exact ones. */
#include "datasets/generate/generate.h"
#include "mpi/predict/modelled/join_histogram.h"
#include "mpi/predict/predict.h"
#include "tests/unit/support/join_case.h"
#include "tests/unit/support/support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { NODES = 6 };

static const Cluster ALONE = {.size = 1};
static const Placement HASHED = {&placement_hash, NODES, NULL};

typedef struct {
    double load_ratio, bytes_sent, output_rows;
} Totals;

static Totals predict(const Table tables[SIDES], const KeyCounts *counts, JoinSpec spec) {
    Meter meter = meter_start(NULL, NULL);
    Plan plan = strategy_plan(&ALONE, tables, &spec, &meter);
    Work *works = predict_work(tables, counts, &spec, &plan);
    Totals totals = {.load_ratio = work_load_ratio(
                         works, plan.nodes, tables[LEFT].total_rows + tables[RIGHT].total_rows)};
    for (uint32_t node = 0; node < plan.nodes; node++) {
        totals.bytes_sent += (double)works[node].traffic.bytes_sent;
        totals.output_rows += (double)works[node].output_rows;
    }
    free(works);
    plan_free(&plan);
    return totals;
}

static void free_tables(Table tables[SIDES]) {
    table_free(&tables[LEFT]);
    table_free(&tables[RIGHT]);
}

/* `least` allows for figures so small that chance alone moves them further. */
static void assert_close(const char *test, const char *what, double modelled, double exact,
                         double least) {
    if (fabs(modelled - exact) > 0.02 * fmax(exact, least)) {
        fail_msg("%s: %s is %g, and modelled as %g", test, what, exact, modelled);
    }
}

typedef struct {
    Workload workload;
    Storage storages[SIDES];
    const Strategy *strategies[3];
} Trial;

static void compare(const Trial *trial) {
    Generator generator = generator_open(&trial->workload, 1);
    Table exact[SIDES];
    Table modelled[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        exact[side] = generate_table(&ALONE, &generator, side, trial->storages[side], HASHED, true);
    }
    generate_modelled_tables(&generator, trial->storages, HASHED, 1, modelled);
    KeyCounts counts = key_counts_take(exact);
    for (const Strategy *const *strategy = trial->strategies; *strategy; strategy++) {
        JoinSpec spec = test_spec(trial->workload.type, *strategy);
        Totals right = predict(exact, &counts, spec);
        Totals model = predict(modelled, NULL, spec);
        char test[80];
        snprintf(test, sizeof test, "%s, %s join, %s", trial->workload.name,
                 join_type_names[spec.type], (*strategy)->name);
        assert_close(test, "the load ratio", model.load_ratio, right.load_ratio, 1);
        assert_close(test, "the traffic", model.bytes_sent, right.bytes_sent, 1e6);
        assert_close(test, "the output", model.output_rows, right.output_rows, 1e5);
    }
    key_counts_free(&counts);
    free_tables(exact);
    free_tables(modelled);
}

/* With more keys than are listed, so that classes take part. */
static Workload sized(const Workload *workload) {
    Workload own = *workload;
    own.rows[LEFT] = own.rows[RIGHT] = 3 * (uint64_t)KEYS_WORTH_LISTING / 2;
    return own;
}

static void every_workload_is_modelled_within_two_percent(void **state) {
    (void)state;
    for (size_t i = 0; i < WORKLOADS; i++) {
        compare(&(Trial){sized(&workloads[i]),
                         {workloads[i].left_storage, STORED_BY_ID},
                         {strategies[i % (STRATEGIES - 1)], &strategy_balanced}});
    }
}

static void so_is_every_join_type_with_any_storage(void **state) {
    (void)state;
    const Storage storages[] = {STORED_BY_ID, STORED_BY_KEY, STORED_ROUND_ROBIN, STORED_REPLICATED};
    const double knobs[KNOBS] = {
        [KNOB_ZIPF] = 1,       [KNOB_RIGHT_ZIPF] = -1,  [KNOB_HOT_COUNT] = -1,
        [KNOB_HOT_SHARE] = -1, [KNOB_MATCH_RATE] = 0.6, [KNOB_NULL_SHARE] = 0.1};
    for (JoinType type = 0; type < JOIN_TYPES; type++) {
        Trial trial = {sized(workload_named("zipf")),
                       {storages[type % 3], storages[type % LENGTH(storages)]},
                       {type % 2 ? &strategy_filter : &strategy_redistribute}};
        trial.workload.type = type;
        trial.workload.payload_bytes[type % SIDES] = 112;
        assert_int_equal(workload_tune(&trial.workload, knobs, &(Error){0}), STATUS_OK);
        compare(&trial);
    }
}

/* 1 / zeta(1.25) of the left rows have the top key, and each comes out again. */
static void a_table_too_large_to_scan_keeps_its_shares(void **state) {
    (void)state;
    Workload workload = *workload_named("zipf");
    workload.rows[LEFT] = workload.rows[RIGHT] = (uint64_t)1 << 45;
    Generator generator = generator_open(&workload, 1);
    Table tables[SIDES];
    generate_modelled_tables(&generator, (Storage[]){STORED_BY_ID, STORED_BY_ID},
                             (Placement){&placement_hash, 1000, NULL}, 1, tables);
    Totals totals = predict(tables, NULL, test_spec(JOIN_INNER, &strategy_redistribute));
    assert_true(totals.output_rows == 0x1p45);
    assert_close("2^45 rows", "the load ratio", totals.load_ratio, 1000 * 2 / 4.5951 / 3, 1);
    assert_close("2^45 rows", "the traffic", totals.bytes_sent, 0x1p46 * sizeof(Row), 1);
    free_tables(tables);
}

/* Made-up keys cannot tell whether a real one gets through. */
static void a_filter_stops_a_heavy_key_without_a_partner(void **state) {
    (void)state;
    for (uint64_t key = 0; key < 60; key++) {
        Frequencies keys[SIDES] = {{.width = 1}, {.width = 1}};
        for (Side side = LEFT; side < SIDES; side++) {
            frequencies_add_value(&keys[side], &(Word){(Word)key}, side == LEFT ? 0.6 : 0);
            frequencies_add_class(&keys[side],
                                  (FrequencyEntry){.values = 500, .share = side == LEFT ? 0.4 : 1});
        }
        JoinHistogram histogram = {
            .sides = {{&keys[LEFT], .rows = 1e6}, {&keys[RIGHT], .rows = 500}}};
        Table tables[SIDES];
        join_histogram_tables(&histogram, NODES, 1, tables);
        frequencies_free(&keys[LEFT]);
        frequencies_free(&keys[RIGHT]);
        JoinSpec spec = test_spec(JOIN_INNER, &strategy_filter);
        assert_true(predict(tables, NULL, spec).bytes_sent < 400000.0 * sizeof(Row));
        free_tables(tables);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_workload_is_modelled_within_two_percent),
        cmocka_unit_test(so_is_every_join_type_with_any_storage),
        cmocka_unit_test(a_table_too_large_to_scan_keeps_its_shares),
        cmocka_unit_test(a_filter_stops_a_heavy_key_without_a_partner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
