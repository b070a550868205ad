/* Hashes both sides on the join key. Every row of a key, and every NULL, lands on one node. */
#include "mpi/plan/strategy.h"

static void plan_redistribute(Plan *plan, const Statistics *statistics, const JoinSpec *spec) {
    /* This is the plan that every strategy starts from. */
    (void)plan;
    (void)statistics;
    (void)spec;
}

const Strategy strategy_redistribute = {"redistribute", SKEWBENCH_SIZES, .plan = plan_redistribute};
