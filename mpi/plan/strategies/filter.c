/* The ClickHouse rewrite. A Bloom filter of the smaller table's keys stops rows of the larger that
 * cannot match; the preserved ones among them are emitted where they are. The rest is hashed. */
#include "mpi/plan/strategy.h"

/* With more matches than this, the filter costs more than the rows that it stops. Narrow rows cost
 * little to move within a host. */
static double most_matching(const Plan *plan, Side filtered, const JoinSpec *spec) {
    bool is_cheap = spec->schedule.one_host && !format_is_wide(plan->inputs[filtered].table.format);
    return strategy_parameter(spec->strategy, "threshold", is_cheap ? 0.45 : 0.7);
}

static void plan_filtered(Plan *plan, const Statistics *statistics, const JoinSpec *spec) {
    Side smaller = smaller_table(statistics);
    if (statistics->larger_matching <= most_matching(plan, other_side(smaller), spec)) {
        plan_filter(plan, other_side(smaller), (double)statistics->tables[smaller].keyed_rows,
                    statistics->larger_matching, spec->memory_limit);
    }
    plan_move_nulls(plan, LEFT, NULLS_STAY);
    plan_move_nulls(plan, RIGHT, NULLS_STAY);
}

const Strategy strategy_filter = {
    "filter",
    SKEWBENCH_OVERLAP,
    plan_filtered,
    {{"threshold",
      "the most matches, as a share, with which it filters (default 0.7, or 0.45 for narrow rows "
      "on one host)",
      NAN, 0, 1, false},
     {"sample", "rows drawn from the larger table, to measure that share", 128, 1, MOST_SAMPLE,
      true}}};
