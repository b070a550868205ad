/* Modelled predictions against exact ones. */
#include "datasets/generate/generate.h"
#include "datasets/generate/modelled.h"
#include "mpi/model/census/census.h"
#include "mpi/model/predict.h"
#include "tests/unit/support/join_case.h"
#include "tests/unit/support/support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { NODES = 6 };

static const Cluster ALONE = {.size = 1};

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

static void compare(const Workload *workload, const Storage storages[SIDES], JoinType type) {
    Generator generator = generator_open(workload, 1);
    Placement placement = {&placement_hash, NODES, NULL};
    Table exact[SIDES];
    Table modelled[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        exact[side] = generate_table(&ALONE, &generator, side, storages[side], placement, true);
    }
    generate_modelled_tables(&generator, storages, placement, 1, modelled);
    KeyCounts counts = key_counts_take(exact);
    for (size_t i = 0; strategies[i] != &strategy_naive_broadcast; i++) {
        Totals right = predict(exact, &counts, test_spec(type, strategies[i]));
        Totals model = predict(modelled, NULL, test_spec(type, strategies[i]));
        char test[80];
        snprintf(test, sizeof test, "%s, %s join, %s", workload->name, join_type_names[type],
                 strategies[i]->name);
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
    own.rows[LEFT] = own.rows[RIGHT] = 2 * (uint64_t)KEYS_WORTH_LISTING;
    return own;
}

static void every_workload_is_modelled_within_two_percent(void **state) {
    (void)state;
    for (size_t i = 0; i < WORKLOADS; i++) {
        Workload workload = sized(&workloads[i]);
        compare(&workload, (Storage[]){workload.left_storage, STORED_BY_ID}, workload.type);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_workload_is_modelled_within_two_percent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
