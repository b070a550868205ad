/* Drafts several plans from one set of statistics, prices them at the measured speeds of the cores
 * and the exchange, and takes the cheapest that fits in memory. */
#include "kernels/base/numbers.h"
#include "mpi/model/estimate.h"
#include "mpi/plan/strategy.h"

#include <math.h>
#include <string.h>

/* Balances, and filters the cold rows of the side that has more of them. When one side is nearly
 * all hot keys, which stay, almost nothing is left to send. */
static void plan_balanced_filter(Plan *plan, const Statistics *statistics, const JoinSpec *spec) {
    strategy_balanced.plan(plan, statistics, spec);
    const TableFacts *tables = statistics->tables;
    Side source = tables[RIGHT].cold_rows * tables[RIGHT].row_bytes <
                          tables[LEFT].cold_rows * tables[LEFT].row_bytes
                      ? RIGHT
                      : LEFT;
    const TableFacts *from = &tables[source];
    const TableFacts *filtered = &tables[other_side(source)];
    /* A sample cannot count rare keys, so each cold row is taken for one, with some that it missed.
     */
    double keys = from->cold_rows + (double)from->keyed_rows / 256 + (double)statistics->key_count;
    plan_filter(plan, other_side(source), keys,
                fmin(1, keys * filtered->cold_repeats / fmax(filtered->cold_rows, 1)),
                spec->memory_limit);
}

static const Strategy balanced_filter = {"balanced + filter", BALANCED_SURVEY,
                                         plan_balanced_filter};

static bool is_better(const Estimate *candidate, const Estimate *best) {
    return candidate->fits != best->fits ? candidate->fits : candidate->seconds < best->seconds;
}

/* The sample is freed before the join starts. So a plan that takes nothing from it may use that
 * memory if it must, and `auto` runs within any limit that the plain strategies do. */
static Estimate estimate_draft(Plan *draft, const Strategy *strategy, const Statistics *statistics,
                               const JoinSpec *spec) {
    strategy->plan(draft, statistics, spec);
    if (strategy->survey.detection == DETECT_NOTHING && !budget_of(spec, draft).fits) {
        draft->statistics_bytes = 0;
    }
    Estimate estimate = estimate_plan(draft, statistics, spec);
    estimate.name = strategy->name;
    return estimate;
}

static void plan_auto(Plan *plan, const Statistics *statistics, const JoinSpec *spec) {
    static const Strategy *const candidates[] = {&strategy_redistribute, &strategy_broadcast,
                                                 &strategy_balanced, &balanced_filter};
    Estimate estimates[LENGTH(candidates)];
    size_t chosen = 0;
    for (size_t i = 0; i < LENGTH(candidates); i++) {
        Plan draft = plan_open(statistics);
        estimates[i] = estimate_draft(&draft, candidates[i], statistics, spec);
        if (i == 0 || is_better(&estimates[i], &estimates[chosen])) {
            plan_free(plan);
            *plan = draft;
            chosen = i;
        } else {
            plan_free(&draft);
        }
    }
    memcpy(plan->estimates, estimates, sizeof estimates);
    plan->estimate_count = LENGTH(candidates);
    plan->chosen = chosen;
}

const Strategy strategy_auto = {"auto", BALANCED_SURVEY, plan_auto};
