/* What include/skewbench.h lets a plug-in's strategy read and do. A mistake in an argument is left
 * in the plan, for plan_check to report. An aggregate's plan has only a left side, so nothing is
 * broadcast or filtered there. */
#include "kernels/base/memory.h"
#include "mpi/plan/strategy.h"

_Static_assert((int)SKEWBENCH_RIGHT == RIGHT && (int)SKEWBENCH_NOT_IN_JOIN == JOIN_NOT_IN &&
                   (int)SKEWBENCH_NULLS_STAY == NULLS_STAY,
               "the public enums are the engine's");

double skewbench_parameter_value(const JoinSpec *spec, const char *name) {
    return strategy_parameter(spec->strategy, name, NAN);
}

skewbench_join_type skewbench_type(const JoinSpec *spec) {
    return (skewbench_join_type)spec->type;
}

skewbench_summary skewbench_summarize(const Statistics *statistics) {
    const TableFacts *left = &statistics->tables[LEFT];
    const TableFacts *right = &statistics->tables[RIGHT];
    return (skewbench_summary){.nodes = statistics->nodes,
                               .buckets = statistics->nodes * BUCKETS_PER_NODE,
                               .rows = {left->keyed_rows, right->keyed_rows},
                               .nulls = {left->null_rows, right->null_rows},
                               .row_bytes = {left->row_bytes, right->row_bytes},
                               .overlap = statistics->larger_matching,
                               .keys = statistics->key_count};
}

skewbench_key skewbench_frequent_key(const Statistics *statistics, size_t number) {
    KeyFacts key = number < statistics->key_count ? statistics->keys[number] : (KeyFacts){0};
    return (skewbench_key){.number = number,
                           .key = key.key,
                           .rows = {key.rows[LEFT], key.rows[RIGHT]},
                           .is_even = {key.even[LEFT], key.even[RIGHT]},
                           .node = node_of_key(key.key, statistics->nodes),
                           .bucket = bucket_of_key(key.key, statistics->nodes)};
}

double skewbench_bucket_rows(const Statistics *statistics, skewbench_side side, uint32_t bucket) {
    uint32_t buckets = statistics->nodes * BUCKETS_PER_NODE;
    if ((unsigned)side >= SIDES || bucket >= buckets) {
        return 0;
    }
    const double *shares = statistics->bucket_shares[side];
    return statistics->tables[side].cold_rows * (shares ? shares[bucket] : 1.0 / buckets);
}

static bool check(Plan *plan, bool holds, const char *fault) {
    plan->fault = holds || plan->fault ? plan->fault : fault;
    return holds;
}

static bool is_new_key(Plan *plan, const Statistics *statistics, size_t number) {
    return check(plan, number < statistics->key_count, "no frequent key has that number") &&
           check(plan, !plan_hot_key(plan, statistics->keys[number].key),
                 "a hot key is placed twice");
}

static bool is_side(Plan *plan, skewbench_side side) {
    return check(plan, (unsigned)side < SIDES, "a side is neither left nor right");
}

void skewbench_plan_grid(Plan *plan, const Statistics *statistics, size_t number,
                         uint32_t left_lines, uint32_t right_lines, const uint32_t *nodes) {
    if (is_new_key(plan, statistics, number) && check(plan, nodes, "a grid has no nodes")) {
        plan_add_grid_on(plan, &statistics->keys[number], nodes,
                         (uint32_t[]){left_lines, right_lines});
    }
}

void skewbench_plan_spread(Plan *plan, const Statistics *statistics, size_t number,
                           skewbench_side side, bool stays) {
    if (is_new_key(plan, statistics, number) && is_side(plan, side)) {
        plan_add_spread(plan, &statistics->keys[number], plan->splits_groups ? LEFT : (Side)side,
                        stays);
    }
}

void skewbench_plan_broadcast(Plan *plan, skewbench_side side) {
    if (is_side(plan, side) && !plan->splits_groups) {
        plan_broadcast(plan, (Side)side);
    }
}

void skewbench_plan_filter(Plan *plan, const JoinSpec *spec, skewbench_side side, double matching) {
    if (is_side(plan, side) && !plan->splits_groups &&
        check(plan, matching >= 0 && matching <= 1, "a filter's share is not from 0 to 1")) {
        plan_filter(plan, (Side)side, (double)plan->inputs[other_side((Side)side)].table.keyed_rows,
                    matching, spec->memory_limit);
    }
}

void skewbench_plan_buckets(Plan *plan, const uint32_t *nodes) {
    size_t bytes = (size_t)plan->nodes * BUCKETS_PER_NODE * sizeof *nodes;
    if (check(plan, nodes, "the buckets have no nodes")) {
        plan_assign_buckets(plan, memcpy(memory_new(bytes, 1), nodes, bytes));
    }
}

void skewbench_plan_nulls(Plan *plan, skewbench_side side, skewbench_null_move move) {
    if (is_side(plan, side) &&
        check(plan, (unsigned)move <= NULLS_STAY, "NULLs cannot move in that way")) {
        plan_move_nulls(plan, (Side)side, (NullMove)move);
    }
}
