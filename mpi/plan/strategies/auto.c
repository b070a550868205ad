/* Makes several candidate plans from one set of statistics, prices them with the cost model at
 * the measured speeds of the cores and links, and takes the cheapest that fits in memory. */
#include "mpi/plan/cost/estimate.h"
#include "mpi/plan/strategy.h"

#include <math.h>
#include <string.h>

enum { HASHED, BROADCAST, BALANCED, FILTERED, PRPD, CANDIDATES };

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
    /* A sample cannot count rare keys, so each cold row is assumed to have its own, with a
     * margin for keys that it missed. */
    double keys = from->cold_rows + (double)from->keyed_rows / 256 + (double)statistics->key_count;
    /* The keys that were drawn most often count as frequent, so the others' repeats are
     * understated. */
    double repeats = 1.5 * filtered->cold_repeats;
    plan_filter(plan, other_side(source), keys,
                fmin(1, keys * repeats / fmax(filtered->cold_rows, 1)), spec->memory_limit);
}

/* Whether the hot rows that a plan leaves in place are stored evenly, as its estimate assumes. */
static bool leaves_rows_even(const Plan *plan, const Statistics *statistics) {
    bool is_even = true;
    for (const KeyFacts *key = statistics->keys; key < statistics->keys + statistics->key_count;
         key++) {
        const HotKey *hot = plan_hot_key(plan, key->key);
        for (Side side = LEFT; hot && side < SIDES; side++) {
            is_even &= !hot->stays[side] || key->even[side];
        }
    }
    return is_even;
}

/* What a filter stops is only a guess, and `prpd` leaves the cold keys' load to chance. So those
 * two must promise a clear gain. */
static bool is_better(size_t candidate, const Estimate *estimate, const Estimate *best) {
    double margin = candidate > BALANCED ? 1.03 : 1;
    return estimate->fits != best->fits ? estimate->fits
                                        : margin * estimate->seconds < best->seconds;
}

/* The sample is freed before the join starts. A plan that does not depend on it may therefore
 * use its memory, so `auto` runs within any limit that the plain strategies do. */
static Plan candidate_of(const Strategy *strategy, const Statistics *statistics,
                         const JoinSpec *spec) {
    Plan candidate = plan_open(statistics);
    JoinSpec own = *spec;
    own.strategy = strategy;
    strategy->plan(&candidate, statistics, &own);
    if (strategy->detection == SKEWBENCH_SIZES && !budget_of(spec, &candidate).fits) {
        candidate.statistics_bytes = 0;
    }
    return candidate;
}

static void plan_auto(Plan *plan, const Statistics *statistics, const JoinSpec *spec) {
    const char *const names[CANDIDATES] = {strategy_redistribute.name, strategy_broadcast.name,
                                           strategy_balanced.name, "balanced + filter",
                                           strategy_prpd.name};
    Plan candidates[CANDIDATES] = {candidate_of(&strategy_redistribute, statistics, spec),
                                   candidate_of(&strategy_broadcast, statistics, spec),
                                   candidate_of(&strategy_balanced, statistics, spec)};
    candidates[FILTERED] = candidates[BALANCED]; /* the two share their arrays */
    filter_cold_rows(&candidates[FILTERED], statistics, spec);
    JoinSpec by_own_rule = *spec;
    by_own_rule.detection = DETECT_SAMPLE;
    candidates[PRPD] = candidate_of(&strategy_prpd, statistics, &by_own_rule);
    size_t count = leaves_rows_even(&candidates[PRPD], statistics) ? CANDIDATES : PRPD;

    Estimate estimates[CANDIDATES] = {0};
    size_t chosen = 0;
    for (size_t i = 0; i < count; i++) {
        /* The planning time of `balanced` has been spent, whichever candidate is chosen. */
        candidates[i].candidate_items = plan_items(&candidates[BALANCED]);
        estimates[i] = estimate_plan(&candidates[i], statistics, spec);
        estimates[i].name = names[i];
        chosen = is_better(i, &estimates[i], &estimates[chosen]) ? i : chosen;
    }
    plan_free(plan);
    *plan = candidates[chosen];
    for (size_t i = 0; i < CANDIDATES; i++) {
        if (i != FILTERED && i != (chosen == FILTERED ? BALANCED : chosen)) {
            plan_free(&candidates[i]);
        }
    }
    memcpy(plan->estimates, estimates, sizeof estimates);
    plan->estimate_count = count;
    plan->chosen = chosen;
}

const Strategy strategy_auto = {"auto", SKEWBENCH_WEIGHTS, plan_auto, {SAMPLE_PARAMETER(2048)}};
