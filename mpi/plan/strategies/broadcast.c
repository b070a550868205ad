/* Sends the smaller table to every node. The larger stays, so its skew costs nothing. */
#include "mpi/plan/strategy.h"

static void plan_sound(Plan *plan, const Statistics *statistics, const JoinSpec *spec) {
    plan_broadcast(plan, spec->broadcast_side == SIDES ? smaller_table(statistics)
                                                       : spec->broadcast_side);
}

/* ClickHouse's GLOBAL RIGHT JOIN: each node emits the broadcast rows that found no match there.
 * It is kept as the control which shows that verification can fail. */
static void plan_naive(Plan *plan, const Statistics *statistics, const JoinSpec *spec) {
    (void)statistics;
    (void)spec;
    plan_broadcast(plan, RIGHT);
    plan->trusts_copies = true;
}

const Strategy strategy_broadcast = {"broadcast", {.detection = DETECT_NOTHING}, plan_sound};
const Strategy strategy_naive_broadcast = {
    "naive-broadcast", {.detection = DETECT_NOTHING}, plan_naive};
