/* A plan says where each row goes: one movement for each input, and the grids on which the inputs'
 * hot keys meet. Strategies make plans, and one executor runs them all. */
#pragma once

#include "kernels/base/key_index.h"
#include "kernels/join/hash_table.h"
#include "mpi/plan/statistics.h"

/* What an input's rows do, unless their key is hot. */
typedef enum {
    MOVE_HASH,
    MOVE_STAY,
    MOVE_BROADCAST,
    MOVE_REPLICATED, /* they stay, and are on every node already */
} Move;

/* What a preserved side's NULL keys do. Other NULL keys are dropped where they are. */
typedef enum { NULLS_HASH, NULLS_SPREAD, NULLS_STAY } NullMove;

typedef struct {
    TableFacts table;
    Move move;
    NullMove null_move;
    bool hot_rows_stay; /* of every hot key; the plan_add functions keep this */
    /* With words, a Bloom filter of the other input's keys stops rows before they move. */
    uint32_t filter_words;
    double filter_passes; /* the share of cold rows expected to get through */
} Movement;

/* A hot key is joined on a grid of lines[LEFT] x lines[RIGHT] distinct nodes, counted row by row
 * around the ring from `first_node`. A row picks one of its side's lines and is copied to every
 * node on it, so each pair of rows meets exactly once. Round robin with broadcast is the grid P
 * x 1. */
typedef struct {
    uint64_t key;
    uint32_t first_node;
    uint32_t lines[SIDES];
    bool stays[SIDES];  /* this side has P lines from node 0, and a row picks its own node's */
    uint32_t ranking;   /* as in KeyFacts */
    double rows[SIDES]; /* as estimated */
} HotKey;

/* What `auto`, or advice, expects of a plan that it considered. */
typedef struct {
    const char *name;
    double seconds, busiest_rows, busiest_bytes;
    bool fits;
    double fixed_seconds; /* of `seconds`, those for latency and planning */
    double busiest_load;  /* rows in and out, on the node that has most */
    double bytes_sent;    /* by all nodes */
} Estimate;

enum { MAX_ESTIMATES = 6 };

typedef struct {
    uint32_t nodes;
    Movement inputs[SIDES];
    Placement placement;  /* of the rows that are hashed */
    bool packs_by_counts; /* its buckets were packed by the rows that they were seen to have */

    HotKey *hot_keys;
    size_t hot_capacity;
    KeyIndex hot_index;  /* numbers them, and holds their count */
    HashTable hot_table; /* the same from 1, for whole batches, once the plan is closed */
    Rankings rankings;

    bool splits_groups; /* an aggregate's: whatever a strategy asks for, a grid is one line, and no
                           hot row stays */
    bool has_local_matches; /* match bitmaps are not merged, which only the control asks for */

    Estimate estimates[MAX_ESTIMATES];
    size_t estimate_count, chosen;
    size_t drafted_items; /* the plan_items of the largest draft, which may have lost */

    uint64_t sampled_rows;
    RecountFacts recount;
    bool knows_overlap; /* the smaller table has been scanned for that */
    size_t statistics_bytes;
} Plan;

/* Hashes both sides, as far as their storage allows: beside a replicated table nothing need move,
 * and tables that are placed alike by their keys stay so. */
Plan plan_open(const Statistics *statistics);
void plan_free(Plan *plan);

/* Sends one side to every node, and leaves the other where it is. */
void plan_broadcast(Plan *plan, Side side);

void plan_move_nulls(Plan *plan, Side side, NullMove move);

/* Hashes by our own function, to these buckets' nodes. Takes the array, which may be NULL. */
void plan_assign_buckets(Plan *plan, uint32_t *bucket_nodes);

/* Filters a side by the other's keys, of which there are about `keys`. `matching` is the share of
 * its cold rows that are expected to have a partner. */
void plan_filter(Plan *plan, Side filtered, double keys, double matching, uint64_t memory_limit);

void plan_add_grid(Plan *plan, const KeyFacts *key, uint32_t first_node,
                   const uint32_t lines[SIDES]);

/* Spreads the key's rows of one side over all nodes, or leaves them where they are, and broadcasts
 * those of the other. */
void plan_add_spread(Plan *plan, const KeyFacts *key, Side side, bool stays);

/* Makes the plan ready for routing. */
void plan_close(Plan *plan);

/* Says what is wrong with a plan that cannot be run, or that would lose or repeat rows. */
Status plan_check(const Plan *plan, const char *strategy, Error *error);

/* The memory that making and holding the plan takes. */
size_t plan_bytes(const Plan *plan);

static inline size_t plan_hot_count(const Plan *plan) {
    return plan->hot_index.count;
}

/* The hot keys and buckets that a planner has had to place. */
static inline size_t plan_items(const Plan *plan) {
    return plan_hot_count(plan) +
           (plan->placement.bucket_nodes ? (size_t)plan->nodes * BUCKETS_PER_NODE : 0);
}

/* The key's grid, or NULL. */
static inline const HotKey *plan_hot_key(const Plan *plan, uint64_t key) {
    size_t number = key_index_find(&plan->hot_index, key);
    return number == KEY_ABSENT ? NULL : &plan->hot_keys[number];
}

static inline bool plan_has_replica(const Plan *plan) {
    return plan->inputs[LEFT].move == MOVE_REPLICATED ||
           plan->inputs[RIGHT].move == MOVE_REPLICATED;
}

/* Whether every node joins all of this side. */
static inline bool plan_copies_all(const Plan *plan, Side side) {
    return plan->inputs[side].move == MOVE_BROADCAST || plan->inputs[side].move == MOVE_REPLICATED;
}

/* Whether this side's rows must be checked for hot keys. */
static inline bool plan_routes_hot(const Plan *plan, Side side) {
    return plan_hot_count(plan) > 0 && plan->nodes > 1 && !plan_copies_all(plan, side);
}

/* The side that is filtered, or SIDES. */
static inline Side plan_filtered_side(const Plan *plan) {
    return plan->inputs[LEFT].filter_words    ? LEFT
           : plan->inputs[RIGHT].filter_words ? RIGHT
                                              : SIDES;
}

static inline uint32_t plan_filter_words(const Plan *plan) {
    return plan->inputs[LEFT].filter_words + plan->inputs[RIGHT].filter_words;
}

/* Whether a side's cold rows are where the plan wants them already, and whether all its keyed rows
 * are. */
bool plan_keeps_cold_rows(const Plan *plan, Side side);
bool plan_keeps_local(const Plan *plan, Side side);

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
