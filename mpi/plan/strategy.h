/* A strategy is a pure function from statistics to a plan. It moves nothing, so it plans for 4,096
 * predicted nodes as it does for four real ones. Each is one file in strategies/. */
#pragma once

#include "include/skewbench.h"
#include "kernels/base/meter.h"
#include "mpi/plan/join_spec.h"
#include "mpi/plan/plan.h"
#include "mpi/plan/semantics.h"

typedef skewbench_parameter Parameter;

/* Our own strategies. Each line names a `strategy_NAME`, which every registry starts with. */
#define EACH_SOUND_STRATEGY(X)                                                                     \
    X(redistribute)                                                                                \
    X(broadcast)                                                                                   \
    X(partial)                                                                                     \
    X(prpd)                                                                                        \
    X(flow)                                                                                        \
    X(filter)                                                                                      \
    X(balanced)                                                                                    \
    X(auto)                                                                                        \
    X(salt)                                                                                        \
    X(adaptive)

#define DECLARE_STRATEGY(name) extern const Strategy strategy_##name;
EACH_SOUND_STRATEGY(DECLARE_STRATEGY)
DECLARE_STRATEGY(naive_broadcast)

/* The correct strategies come first, and the deliberately wrong control last. */
#define NUMBER_STRATEGY(name) STRATEGY_NUMBER_##name,
enum { EACH_SOUND_STRATEGY(NUMBER_STRATEGY) SOUND_STRATEGIES, STRATEGIES };
extern const Strategy *const strategies[STRATEGIES];

static inline bool strategy_is_control(const Strategy *strategy) {
    return strategy->plan == strategy_naive_broadcast.plan;
}

/* The parameters that several strategies have. */
enum { MOST_SAMPLE = 1 << 22, MOST_SKETCH = 1 << 20 };
#define SAMPLE_PARAMETER(rows)                                                                     \
    { "sample", "rows drawn from each node's share of a table", rows, 1, MOST_SAMPLE, true }
#define SPREAD_THRESHOLD_PARAMETER                                                                 \
    {                                                                                              \
        "threshold", "a hot key's least share of a table (default 1 / (16 x nodes))", NAN, 0, 1,   \
            false                                                                                  \
    }

size_t strategy_parameter_count(const Strategy *strategy);

/* The parameter's value, or `otherwise` if it has none. */
double strategy_parameter(const Strategy *strategy, const char *name, double otherwise);

bool strategy_detection_exists(const Strategy *strategy);

/* The statistics that it needs, before the join's options are added. */
SamplingSpec strategy_sampling(const Strategy *strategy);

/* Gathers statistics and plans. Collective. */
Plan strategy_plan(const Cluster *cluster, const Table tables[SIDES], const JoinSpec *spec,
                   Meter *meter);

/* plan_check, and for a plug-in also that all ranks have made the same plan. Collective. */
Status strategy_check(const Cluster *cluster, const Plan *plan, const Strategy *strategy,
                      Error *error);

/* The strategy that plans an aggregate's exchange for this one. An aggregate has no other side to
 * broadcast or to filter by, so it either hashes, or splits hot groups too. */
Strategy strategy_for_groups(const Strategy *strategy);

static inline double key_bytes(const Statistics *statistics, const KeyFacts *key, Side side) {
    return key->rows[side] * statistics->tables[side].row_bytes;
}

/* The side that has more bytes of the key, and so costs more to copy. */
static inline Side larger_side_of(const Statistics *statistics, const KeyFacts *key) {
    return key_bytes(statistics, key, RIGHT) > key_bytes(statistics, key, LEFT) ? RIGHT : LEFT;
}

/* Whether a key holds more than `share` of a side's rows. */
static inline bool key_exceeds(const Statistics *statistics, const KeyFacts *key, Side side,
                               double share) {
    return key->rows[side] > 1 &&
           key->rows[side] > share * (double)statistics->tables[side].keyed_rows;
}

/* The side on which a scheme with this threshold takes the key as hot, the one with more of its
 * rows if both; SIDES for neither. Applies --hot-keys and GaussDB's rule when the user asked for
 * them. Keys must be offered most frequent first, and added to `plan` when hot. */
Side strategy_hot_side(const Plan *plan, const Statistics *statistics, const JoinSpec *spec,
                       const KeyFacts *key, double share);

/* The value of SPREAD_THRESHOLD_PARAMETER. */
double strategy_spread_threshold(const Statistics *statistics, const JoinSpec *spec);

/* Spreads the NULLs, and the keys above that threshold. */
void strategy_spread_hot_keys(Plan *plan, const Statistics *statistics, const JoinSpec *spec,
                              bool stays);

/* The parameters of `adaptive`, which are Spark's settings. The factor is at least 1. */
typedef struct {
    double factor, threshold, size;
} SplitSettings;

/* In bytes: a partition above `most` is cut into pieces of `piece`. */
typedef struct {
    double most, piece;
} SplitRule;

/* The rule of `adaptive` for partitions of these bytes, which it sorts. A piece is no smaller than
 * the mean of the partitions that are left whole. */
SplitRule strategy_split_rule(double *sizes, uint32_t count, SplitSettings settings);
