/* Sends the smaller table to every node. The larger stays, so its skew costs nothing. */
#include "mpi/plan/strategy.h"

static void plan_broadcast_join(Plan *plan, const Statistics *statistics, const JoinSpec *spec) {
    plan_broadcast(plan, spec->broadcast_side == SIDES ? smaller_table(statistics)
                                                       : spec->broadcast_side);
}

const Strategy strategy_broadcast = {"broadcast", SKEWBENCH_SIZES, .plan = plan_broadcast_join};
