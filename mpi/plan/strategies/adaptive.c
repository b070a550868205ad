/* Spark's adaptive execution of a skewed join. It knows no keys, but only the bytes in each hash
 * partition, which here is a bucket. A partition that is far above the median is cut into pieces,
 * and the other side's matching partition is copied for each. As in Spark, a side whose rows are
 * emitted without a partner is never copied, so a full join is only hashed. */
#include "kernels/base/memory.h"
#include "mpi/plan/strategy.h"

#include <math.h>
#include <stdlib.h>

/* Spark's defaults are 256 MB for the threshold and 64 MB for a piece. */
static const double THRESHOLD_IN_PIECES = 4;

static uint32_t bucket_count(const Statistics *statistics) {
    return statistics->nodes * BUCKETS_PER_NODE;
}

static double bucket_share(const Statistics *statistics, Side side, uint32_t bucket) {
    return statistics->bucket_shares[side] ? statistics->bucket_shares[side][bucket] : 0;
}

static double bucket_bytes(const Statistics *statistics, Side side, uint32_t bucket) {
    return bucket_share(statistics, side, bucket) * (double)statistics->tables[side].keyed_bytes;
}

static int compare_sizes(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

SplitRule strategy_split_rule(double *sizes, uint32_t count, SplitSettings settings) {
    qsort(sizes, count, sizeof *sizes, compare_sizes);
    double most = fmax(settings.factor * sizes[count / 2], settings.threshold);
    double whole_bytes = 0;
    uint32_t whole = 0;
    for (; whole < count && sizes[whole] <= most; whole++) {
        whole_bytes += sizes[whole];
    }
    return (SplitRule){most, fmax(settings.size, whole_bytes / whole)};
}

static SplitRule rule_for(const Statistics *statistics, const JoinSpec *spec, Side side) {
    uint32_t buckets = bucket_count(statistics);
    double *sizes = memory_new(buckets, sizeof *sizes);
    for (uint32_t bucket = 0; bucket < buckets; bucket++) {
        sizes[bucket] = bucket_bytes(statistics, side, bucket);
    }
    const TableFacts *larger = &statistics->tables[other_side(smaller_table(statistics))];
    double piece =
        strategy_parameter(spec->strategy, "size", fmax((double)larger->keyed_bytes / buckets, 1));
    SplitRule rule = strategy_split_rule(
        sizes, buckets,
        (SplitSettings){
            skewbench_parameter_value(spec, "factor"),
            strategy_parameter(spec->strategy, "threshold", THRESHOLD_IN_PIECES * piece), piece});
    free(sizes);
    return rule;
}

static uint32_t pieces_of(double bytes, SplitRule rule, uint32_t nodes) {
    return bytes > rule.most ? (uint32_t)fmin(ceil(bytes / rule.piece), nodes) : 1;
}

static void plan_adaptive(Plan *plan, const Statistics *statistics, const JoinSpec *spec) {
    if (plan_has_replica(plan)) {
        return;
    }
    Semantics semantics = semantics_of(spec->type, &statistics->tables[RIGHT]);
    SplitRule rules[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        const TableFacts *table = &statistics->tables[side];
        rules[side] = semantics.reported_rows[other_side(side)] == REPORT_NONE
                          ? rule_for(statistics, spec, side)
                          : (SplitRule){INFINITY, INFINITY};
        if ((double)table->wholly_null_rows * table->row_bytes > rules[side].most) {
            plan_move_nulls(plan, side, NULLS_SPREAD);
        }
    }
    /* The pieces are dealt to the nodes in turn. */
    uint32_t next_node = 0;
    for (uint32_t bucket = 0; bucket < bucket_count(statistics); bucket++) {
        uint32_t pieces[SIDES];
        double rows[SIDES];
        for (Side side = LEFT; side < SIDES; side++) {
            pieces[side] =
                pieces_of(bucket_bytes(statistics, side, bucket), rules[side], plan->nodes);
            rows[side] = bucket_share(statistics, side, bucket) *
                         (double)statistics->tables[side].keyed_rows;
        }
        Side side = pieces[RIGHT] > pieces[LEFT] ? RIGHT : LEFT;
        if (pieces[side] > 1) {
            plan_split_bucket(plan, &(KeyFacts){bucket, .rows = {rows[LEFT], rows[RIGHT]}}, side,
                              next_node, pieces[side]);
            next_node = (next_node + pieces[side]) % plan->nodes;
        }
    }
}

const Strategy strategy_adaptive = {
    "adaptive",
    SKEWBENCH_BUCKETS,
    plan_adaptive,
    {{"factor", "a split partition is over this many times the median", 5, 1, 1e6, false},
     {"threshold", "and over this many bytes (default 4 x size)", NAN, 0, 0x1p50, true},
     {"size", "a piece's bytes (default: the larger table's mean partition)", NAN, 1, 0x1p50,
      true}}};
