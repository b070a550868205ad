/* Partial redistribution, partial duplication (Xu et al., 2008). A hot key's rows stay where they
 * are, the other side's rows for it are broadcast, and the rest is hashed. */
#include "mpi/plan/strategy.h"

static void plan_prpd(Plan *plan, const Statistics *statistics, const JoinSpec *spec) {
    strategy_spread_hot_keys(plan, statistics, spec, true);
}

const Strategy strategy_prpd = {
    "prpd", SKEWBENCH_SAMPLE, plan_prpd, {SPREAD_THRESHOLD_PARAMETER, SAMPLE_PARAMETER(512)}};
