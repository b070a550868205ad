/* Plans and distributions, which need no ranks. */
#include "kernels/base/numbers.h"
#include "mpi/plan/memory/budget.h"
#include "tests/unit/support/support.h"

#include <string.h>

static Plan open_plan(void) {
    return plan_open(&(Statistics){.nodes = 6});
}

static void expect_fault(Plan *plan, const char *fault) {
    Error error = {0};
    plan_close(plan);
    assert_int_equal(plan_check(plan, "mine", &error), fault ? STATUS_WRONG : STATUS_OK);
    assert_true(!fault || strstr(error.message, fault));
    plan_free(plan);
}

static void a_grid_must_fit_the_cluster(void **state) {
    (void)state;
    const struct {
        uint32_t first_node, lines[SIDES];
        const char *fault;
    } cases[] = {{5, {2, 3}, NULL},
                 {0, {7, 1}, "mine made an invalid plan for 6 node(s): a hot key's grid is larger"},
                 {0, {1U << 16, 1U << 16}, "larger than the cluster"},
                 {0, {0, 3}, "grid is empty"},
                 {6, {1, 1}, "starts on a node"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        Plan plan = open_plan();
        plan_add_grid(&plan, &(KeyFacts){.key = 1}, cases[i].first_node, cases[i].lines);
        expect_fault(&plan, cases[i].fault);
    }
}

static void a_grid_may_be_on_any_distinct_nodes(void **state) {
    (void)state;
    const struct {
        uint32_t nodes[4];
        const char *fault;
    } cases[] = {{{5, 0, 3, 1}, NULL},
                 {{5, 0, 3, 0}, "a node twice"},
                 {{5, 0, 6, 1}, "a node that the cluster does not have"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        Plan plan = open_plan();
        plan_add_grid_on(&plan, &(KeyFacts){.key = 1}, cases[i].nodes, (uint32_t[]){2, 2});
        expect_fault(&plan, cases[i].fault);
    }
}

static void moves_that_would_lose_or_repeat_rows_are_refused(void **state) {
    (void)state;
    Plan plan = open_plan();
    plan.inputs[LEFT].move = MOVE_STAY;
    expect_fault(&plan, "one side stays");
    plan = open_plan();
    plan.inputs[LEFT].move = plan.inputs[RIGHT].move = MOVE_BROADCAST;
    expect_fault(&plan, "both sides are on every node");
    plan = open_plan();
    plan_broadcast(&plan, LEFT);
    plan_add_spread(&plan, &(KeyFacts){.key = 1}, LEFT, false);
    expect_fault(&plan, "partners are on every node");
    plan = open_plan();
    plan.placement.function = &placement_observed;
    plan_broadcast(&plan, LEFT);
    plan_move_nulls(&plan, LEFT, NULLS_HASH);
    expect_fault(&plan, "a function that is not known");
}

static TableFacts even_table(uint64_t rows, uint32_t width, uint32_t nodes) {
    return (TableFacts){.keyed_rows = rows,
                        .largest_shard = rows / nodes,
                        .keyed_bytes = rows * width,
                        .row_bytes = width,
                        .format = {false, width - (uint32_t)sizeof(Row)}};
}

static Budget budget_on(const Plan *plan, int threads, uint64_t limit) {
    JoinSpec spec = {.memory_limit = limit, .machine = {threads, 2 * MIB, 32 * MIB}};
    spec.schedule = exchange_schedule(spec.schedule, plan->nodes, true, &spec.machine);
    return budget_of(&spec, plan);
}

static void a_small_broadcast_takes_little_memory_on_many_threads(void **state) {
    (void)state;
    for (uint32_t nodes = 2; nodes <= 64; nodes *= 2) {
        Plan plan = plan_open(&(Statistics){
            .nodes = nodes,
            .tables = {even_table(64 * MIB, 16, nodes), even_table(128 * KIB, 16, nodes)}});
        plan_broadcast(&plan, RIGHT);
        for (int threads = 1; threads <= 32; threads *= 2) {
            assert_in_range(budget_on(&plan, threads, GIB).arena_bytes, 2 * MIB, 16 * MIB);
        }
    }
}

static void a_few_very_wide_rows_are_cut_into_passes_that_fit(void **state) {
    (void)state;
    const uint32_t width = 256 * KIB;
    Plan plan = plan_open(&(Statistics){
        .nodes = 2, .tables = {even_table(4000, width, 2), even_table(400, width, 2)}});
    Budget budget = budget_on(&plan, 1, 16 * MIB);
    assert_true(budget.fits);
    assert_in_range(budget.pass_rows * budget.tuple_bytes[RIGHT], MIB, budget.build_room);
}

static void only_the_same_placement_of_the_key_spares_an_exchange(void **state) {
    (void)state;
    uint32_t buckets[6 * BUCKETS_PER_NODE] = {0};
    const Distribution hashed = {BY_KEY, .placement = {&placement_hash, 6, NULL}};
    Distribution others[] = {hashed, hashed, hashed, hashed, hashed};
    others[0].columns = BY_OTHER_COLUMNS;
    others[1].placement.function = &placement_observed;
    others[2].placement.bucket_nodes = buckets;
    others[3].exceptions = 1;
    others[4].is_replicated = true;
    assert_true(distribution_satisfies(&hashed, &hashed));
    for (size_t i = 0; i < LENGTH(others); i++) {
        assert_false(distribution_satisfies(&others[i], &hashed));
        assert_false(distribution_satisfies(&hashed, &others[i]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_grid_must_fit_the_cluster),
        cmocka_unit_test(a_grid_may_be_on_any_distinct_nodes),
        cmocka_unit_test(moves_that_would_lose_or_repeat_rows_are_refused),
        cmocka_unit_test(only_the_same_placement_of_the_key_spares_an_exchange),
        cmocka_unit_test(a_small_broadcast_takes_little_memory_on_many_threads),
        cmocka_unit_test(a_few_very_wide_rows_are_cut_into_passes_that_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
