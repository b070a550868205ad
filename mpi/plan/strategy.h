/* A strategy is a pure function from statistics to a plan. It moves nothing, so it plans for 4,096
 * predicted nodes as it does for four real ones. Each is one file in strategies/. */
#pragma once

#include "kernels/base/meter.h"
#include "mpi/plan/join_spec.h"
#include "mpi/plan/plan.h"
#include "mpi/plan/semantics.h"

struct Strategy {
    const char *name;
    SamplingSpec sampling; /* the statistics it needs; the user's options are added to it */
    void (*plan)(Plan *plan, const Statistics *statistics, const JoinSpec *spec);
};

/* The registry of strategies. Each line names a `strategy_NAME`; options, help, reports and
 * tests are derived from it. */
#define EACH_SOUND_STRATEGY(X)                                                                     \
    X(redistribute)                                                                                \
    X(broadcast)                                                                                   \
    X(partial)                                                                                     \
    X(prpd)                                                                                        \
    X(flow)                                                                                        \
    X(filter)                                                                                      \
    X(balanced)                                                                                    \
    X(auto)

#define DECLARE_STRATEGY(name) extern const Strategy strategy_##name;
EACH_SOUND_STRATEGY(DECLARE_STRATEGY)
DECLARE_STRATEGY(naive_broadcast)

/* The correct strategies come first, and the deliberately wrong control last. */
#define NUMBER_STRATEGY(name) STRATEGY_NUMBER_##name,
enum { EACH_SOUND_STRATEGY(NUMBER_STRATEGY) SOUND_STRATEGIES, STRATEGIES };
extern const Strategy *const strategies[STRATEGIES];

/* `auto` plans with `balanced`, so both need a sample fine enough to find a key that is rare in the
 * input and heavy in the output. */
#define BALANCED_SAMPLING                                                                          \
    {                                                                                              \
        .detection = DETECT_SAMPLE, .samples_per_node = 2048, .least_sample = 32768,               \
        .output_hits = 12, .balances = true                                                        \
    }

/* Gathers statistics and plans. Collective. */
Plan strategy_plan(const Cluster *cluster, const Table tables[SIDES], const JoinSpec *spec,
                   Meter *meter);

/* The strategy that plans an aggregate's exchange for this one. An aggregate has no other side to
 * broadcast or to filter by, so it either hashes, or splits hot groups too. */
const Strategy *strategy_for_groups(const Strategy *strategy);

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

/* Spreads the keys that would take more than a small part of a node's share, and the NULLs. */
void strategy_spread_hot_keys(Plan *plan, const Statistics *statistics, const JoinSpec *spec,
                              bool stays);
