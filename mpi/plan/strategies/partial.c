/* GaussDB's scheme. A hot key's rows go round robin, the other side's rows for it are broadcast,
 * and the rest is hashed. */
#include "mpi/plan/strategy.h"

static void plan_partial(Plan *plan, const Statistics *statistics, const JoinSpec *spec) {
    strategy_spread_hot_keys(plan, statistics, spec, false);
}

const Strategy strategy_partial = {
    "partial", SKEWBENCH_SAMPLE, plan_partial, {SPREAD_THRESHOLD_PARAMETER, SAMPLE_PARAMETER(512)}};
