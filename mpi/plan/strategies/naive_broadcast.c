/* The control, which is wrong on purpose and shows that verification can fail. It is ClickHouse's
 * GLOBAL RIGHT JOIN: each node emits the broadcast rows that found no match there, without asking
 * the other nodes. */
#include "mpi/plan/strategy.h"

static void plan_naive(Plan *plan, const Statistics *statistics, const JoinSpec *spec) {
    (void)statistics;
    /* In a query, `small LEFT JOIN big` is run as `big RIGHT JOIN small`. */
    plan_broadcast(plan, spec->pipeline && spec->type == JOIN_LEFT ? LEFT : RIGHT);
    plan->has_local_matches = true;
}

const Strategy strategy_naive_broadcast = {"naive-broadcast", SKEWBENCH_SIZES, .plan = plan_naive};
