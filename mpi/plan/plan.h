/* A plan says where each row goes. Strategies make plans, and one executor runs them all. */
#pragma once

#include "kernels/base/key_index.h"
#include "mpi/plan/statistics.h"

/* What a side's rows do, unless their key is hot. */
typedef enum {
    MOVE_HASH,
    MOVE_STAY,
    MOVE_BROADCAST,
    MOVE_REPLICATED, /* they stay, and are on every node already */
} Move;

/* What a preserved side's NULL keys do. Other NULL keys are dropped where they are. */
typedef enum { NULLS_HASH, NULLS_SPREAD, NULLS_STAY } NullMove;

/* A hot key is joined on a grid of lines[LEFT] x lines[RIGHT] distinct nodes, counted row by row
 * around the ring from `first_node`. A row picks one of its side's lines and is copied to every
 * node on it, so each pair of rows meets exactly once. Round robin with broadcast is the grid P
 * x 1. */
typedef struct {
    uint64_t key;
    uint32_t first_node;
    uint32_t lines[SIDES];
    bool stays[SIDES];  /* this side has P lines from node 0, and a row picks its own node's */
    double rows[SIDES]; /* as estimated */
} HotKey;

/* What `auto` expects of a plan that it considered. */
typedef struct {
    const char *name;
    double seconds, busiest_rows, busiest_bytes;
    bool fits;
} Estimate;

enum { MAX_ESTIMATES = 6 };

/* The hash range is cut into this many buckets per node; a plan may hand them to other nodes. */
enum { BUCKETS_PER_NODE = 32 };

typedef struct {
    uint32_t nodes;
    TableFacts tables[SIDES];
    Move moves[SIDES];
    NullMove null_moves[SIDES];
    uint32_t *bucket_nodes; /* NULL when each bucket is on the node that hashing names */

    HotKey *hot_keys;
    size_t hot_capacity;
    KeyIndex hot_index; /* numbers them, and holds their count */
    uint8_t *hot_hints; /* by the low bits of a key's hash: whether it may be hot */
    uint32_t hint_mask;

    /* With words, a Bloom filter of the other side's keys stops cold rows of `filtered`. */
    uint32_t filter_words;
    Side filtered;
    double filter_passes; /* the share of those rows expected to get through */

    bool trusts_copies; /* the control's mistake: every copy of a row reports its own verdict */

    Estimate estimates[MAX_ESTIMATES];
    size_t estimate_count, chosen;

    uint64_t sampled_rows;
    size_t statistics_bytes;
} Plan;

/* Hashes both sides, as far as their storage allows: beside a replicated table nothing need move.
 */
Plan plan_open(const Statistics *statistics);
void plan_free(Plan *plan);

/* Sends one side to every node, and leaves the other where it is. */
void plan_broadcast(Plan *plan, Side side);

void plan_move_nulls(Plan *plan, Side side, NullMove move);

/* Filters a side by the other's keys, of which there are about `keys`. */
void plan_filter(Plan *plan, Side filtered, double keys, uint64_t memory_limit);

void plan_add_grid(Plan *plan, const KeyFacts *key, uint32_t first_node,
                   const uint32_t lines[SIDES]);

/* Spreads the key's rows of one side over all nodes, or leaves them where they are, and broadcasts
 * those of the other. */
void plan_add_spread(Plan *plan, const KeyFacts *key, Side side, bool stays);

/* Makes the plan ready for routing. */
void plan_close(Plan *plan);

/* The memory that making and holding the plan takes. */
size_t plan_bytes(const Plan *plan);

static inline size_t plan_hot_count(const Plan *plan) {
    return plan->hot_index.count;
}

static inline bool plan_has_replica(const Plan *plan) {
    return plan->moves[LEFT] == MOVE_REPLICATED || plan->moves[RIGHT] == MOVE_REPLICATED;
}

/* Whether every node joins all of this side. */
static inline bool plan_copies_all(const Plan *plan, Side side) {
    return plan->moves[side] == MOVE_BROADCAST || plan->moves[side] == MOVE_REPLICATED;
}

/* Whether this side's rows must be checked for hot keys. */
static inline bool plan_routes_hot(const Plan *plan, Side side) {
    return plan_hot_count(plan) > 0 && plan->nodes > 1 && !plan_copies_all(plan, side);
}

static inline bool plan_filters(const Plan *plan, Side side) {
    return plan->filter_words > 0 && plan->filtered == side;
}

/* What each node sends to OR `words` words over all nodes: a reduce-scatter and an all-gather. */
static inline uint64_t plan_merge_traffic(const Plan *plan, uint64_t words) {
    return plan->nodes > 1 ? 2 * words * sizeof(uint64_t) * (plan->nodes - 1) / plan->nodes : 0;
}

/* Whether hashing would leave this side's rows where they are stored. */
static inline bool plan_is_prehashed(const Plan *plan, Side side) {
    return plan->moves[side] == MOVE_HASH && !plan->bucket_nodes &&
           plan->tables[side].storage == STORED_BY_KEY;
}

/* Whether no keyed row of this side leaves its node. */
bool plan_keeps_local(const Plan *plan, Side side);

/* The side with fewer rows per node, for whose tables the partitions are sized, and those rows. */
Side plan_build_side(const Plan *plan);
uint64_t plan_rows_per_node(const Plan *plan, Side side);

static inline uint32_t hot_key_copies(const HotKey *hot, Side side) {
    return hot->lines[other_side(side)];
}

/* The node of a row's copy number `copy`, when the row has picked `line`. */
static inline uint32_t hot_key_node(const HotKey *hot, Side side, uint32_t line, uint32_t copy,
                                    uint32_t nodes) {
    uint32_t cell =
        side == LEFT ? line * hot->lines[RIGHT] + copy : copy * hot->lines[RIGHT] + line;
    uint32_t node = hot->first_node + cell;
    return node < nodes ? node : node - nodes;
}
