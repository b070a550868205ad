/* Drafts several plans from one set of statistics, prices them at the measured speeds of the cores
 * and the exchange, and takes the cheapest that fits in memory. */
#include "kernels/base/numbers.h"
#include "mpi/plan/cost/estimate.h"
#include "mpi/plan/strategy.h"

#include <math.h>
#include <string.h>

enum { HASHED, BROADCAST, BALANCED, FILTERED, DRAFTS };

/* Filters the cold rows of the side that has more of them. When one side is nearly all hot keys,
 * which stay, almost nothing is left to send. */
static void filter_cold_rows(Plan *plan, const Statistics *statistics, const JoinSpec *spec) {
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

static bool is_better(const Estimate *candidate, const Estimate *best) {
    return candidate->fits != best->fits ? candidate->fits : candidate->seconds < best->seconds;
}

/* The sample is freed before the join starts. So a plan that takes nothing from it may use that
 * memory if it must, and `auto` runs within any limit that the plain strategies do. */
static Plan draft_of(const Strategy *strategy, const Statistics *statistics, const JoinSpec *spec) {
    Plan draft = plan_open(statistics);
    strategy->plan(&draft, statistics, spec);
    if (strategy->sampling.detection == DETECT_NOTHING && !budget_of(spec, &draft).fits) {
        draft.statistics_bytes = 0;
    }
    return draft;
}

static void plan_auto(Plan *plan, const Statistics *statistics, const JoinSpec *spec) {
    const char *const names[DRAFTS] = {strategy_redistribute.name, strategy_broadcast.name,
                                       strategy_balanced.name, "balanced + filter"};
    Plan drafts[DRAFTS] = {draft_of(&strategy_redistribute, statistics, spec),
                           draft_of(&strategy_broadcast, statistics, spec),
                           draft_of(&strategy_balanced, statistics, spec)};
    drafts[FILTERED] = drafts[BALANCED]; /* the two share their arrays */
    filter_cold_rows(&drafts[FILTERED], statistics, spec);

    Estimate estimates[DRAFTS];
    size_t chosen = 0;
    for (size_t i = 0; i < DRAFTS; i++) {
        /* The time for balancing is spent, whichever draft is taken. */
        drafts[i].drafted_items = plan_items(&drafts[BALANCED]);
        estimates[i] = estimate_plan(&drafts[i], statistics, spec);
        estimates[i].name = names[i];
        chosen = is_better(&estimates[i], &estimates[chosen]) ? i : chosen;
    }
    plan_free(plan);
    *plan = drafts[chosen];
    for (size_t i = 0; i <= BALANCED; i++) {
        if (i != min_u64(chosen, BALANCED)) {
            plan_free(&drafts[i]);
        }
    }
    memcpy(plan->estimates, estimates, sizeof estimates);
    plan->estimate_count = DRAFTS;
    plan->chosen = chosen;
}

const Strategy strategy_auto = {"auto", BALANCED_SAMPLING, plan_auto};
