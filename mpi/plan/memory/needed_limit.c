/* Finds the memory limit to suggest when a join does not fit. */
#include "mpi/plan/memory/budget.h"

#include "mpi/plan/strategy.h"

uint64_t needed_limit(const Cluster *cluster, const Table tables[SIDES], JoinSpec spec) {
    Meter meter = meter_start(NULL, NULL);
    for (;;) {
        Plan plan = strategy_plan(cluster, tables, &spec, &meter);
        Budget budget = budget_of(&spec, &plan);
        plan_free(&plan);
        if (budget.fits) {
            return spec.memory_limit;
        }
        spec.memory_limit = budget.needed_bytes;
    }
}
