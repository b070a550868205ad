/* A plan says where each row goes: one movement for each input, and the grids on which the inputs'
 * hot keys meet. Strategies make plans, and one executor runs them all. */
#pragma once

#include "kernels/base/key_index.h"
#include "kernels/base/region.h"
#include "kernels/join/hash_table.h"
#include "mpi/plan/statistics.h"

/* What an input's rows do, unless their key is hot. */
typedef enum {
    MOVE_HASH,
    MOVE_STAY,
    MOVE_BROADCAST,
    MOVE_REPLICATED, /* they stay, and are on every node already */
} Move;

/* How the NULL-key rows of a preserved side move. Other NULL-key rows are dropped in place. */
typedef enum { NULLS_HASH, NULLS_SPREAD, NULLS_STAY } NullMove;

typedef struct {
    TableFacts table;
    Move move;
    NullMove null_move;
    bool hot_rows_stay; /* true if they do for every hot key; the plan_add functions maintain it */
    /* If not 0, the size of a Bloom filter of the other input's keys, which drops rows before
     * they move. */
    uint32_t filter_words;
    double filter_passes; /* the fraction of cold rows expected to pass the filter */
} Movement;

/* A hot key is joined on a grid of lines[LEFT] x lines[RIGHT] distinct nodes (fragment and
 * replicate). A line is a row or a column of the grid, and the cells are numbered row by row. Each
 * table row picks one of its side's lines and is copied to every node on it, so each pair of rows
 * meets exactly once. Round robin with broadcast is the grid P x 1. */
typedef struct {
    uint64_t key;
    /* Each cell's node. If NULL, they are consecutive from `first_node`, wrapping around. */
    const uint32_t *nodes;
    uint32_t first_node;
    uint32_t lines[SIDES];
    /* In a grid of one row or column, `nodes` may go on with this many of the same nodes again.
     * The side that is not copied picks among them all, so those nodes get more of its rows. */
    uint32_t repeats;
    /* this side has P lines from node 0, and each row picks that of its own node */
    bool stays[SIDES];
    uint32_t ranking;   /* as in KeyFacts */
    double rows[SIDES]; /* as estimated */
} HotKey;

/* The estimated cost of a plan that `auto`, or advice, considered. */
typedef struct {
    const char *name;
    double seconds, busiest_rows, busiest_bytes;
    bool fits;
    double fixed_seconds; /* the part of `seconds` that is latency and planning */
    double busiest_load;  /* rows joined plus rows emitted, on the busiest node */
    double busiest_input; /* rows joined, on the node that has most of both sides together */
    double bytes_sent;    /* by all nodes */
} Estimate;

enum { MAX_ESTIMATES = 6 };

typedef struct skewbench_plan {
    uint32_t nodes;
    Movement inputs[SIDES];
    Placement placement;  /* of the rows that are hashed */
    bool packs_by_counts; /* buckets were assigned by their counted rows */

    HotKey *hot_keys;
    bool splits_buckets; /* each of those stands for a whole bucket, whose number is its `key` */
    size_t hot_capacity;
    KeyIndex hot_index;  /* numbers the hot keys from 0 */
    HashTable hot_table; /* the same numbers from 1, for batch lookups; built by plan_close */
    Region node_lists;   /* of the grids that have one */
    size_t listed_nodes; /* in all of those */
    Rankings rankings;

    /* For an aggregate. Whatever the strategy asks for, a grid has one line and no hot row stays
     * in place. */
    bool splits_groups;
    const char *fault;      /* the first mistake in a plug-in's calls, or NULL */
    bool has_local_matches; /* match bitmaps are not merged, which only the control asks for */

    Estimate estimates[MAX_ESTIMATES];
    size_t estimate_count, chosen;
    size_t candidate_items; /* the plan_items of the largest candidate plan, chosen or not */

    uint64_t sampled_rows;
    RecountFacts recount;
    bool knows_overlap; /* the smaller table was scanned to measure the overlap of keys */
    size_t statistics_bytes;
} Plan;

/* Starts a plan that redistributes both sides by hash, unless storage makes that unnecessary:
 * nothing moves if one table is replicated, or if both are already colocated by their keys. */
Plan plan_open(const Statistics *statistics);
void plan_free(Plan *plan);

/* Sends one side to every node, and leaves the other where it is. */
void plan_broadcast(Plan *plan, Side side);

void plan_move_nulls(Plan *plan, Side side, NullMove move);

/* Hashes by our own function, and sends each bucket to its node in the array. The plan takes
 * ownership of the array, which may be NULL. */
void plan_assign_buckets(Plan *plan, uint32_t *bucket_nodes);

/* Filters a side by the other's keys, of which there are about `keys`. `matching` is the share of
 * its cold rows that are expected to have a partner. */
void plan_filter(Plan *plan, Side filtered, double keys, double matching, uint64_t memory_limit);

void plan_add_grid(Plan *plan, const KeyFacts *key, uint32_t first_node,
                   const uint32_t lines[SIDES]);

/* The same on any distinct nodes, one for each cell. The array is copied. */
void plan_add_grid_on(Plan *plan, const KeyFacts *key, const uint32_t *nodes,
                      const uint32_t lines[SIDES]);

/* Spreads the key's rows of one side over all nodes, or leaves them where they are, and broadcasts
 * those of the other. */
void plan_add_spread(Plan *plan, const KeyFacts *key, Side side, bool stays);

/* The number of salts that advice writes into SQL, and that `salt` has by default. */
enum { SALTS = 256 };

/* Spreads the key's rows of one side over salts, which are hashed to nodes. Those of the other go
 * once to each node that has a salt. */
void plan_add_salts(Plan *plan, const KeyFacts *key, Side side, uint32_t salts);

/* Spreads one side's rows of the bucket numbered `bucket->key` over consecutive nodes, and copies
 * the other side's to each. Matches of copied rows are tracked by key, so the join must emit none
 * of the other side's rows alone. A plan has either hot keys or split buckets. */
void plan_split_bucket(Plan *plan, const KeyFacts *bucket, Side side, uint32_t first_node,
                       uint32_t pieces);

/* Makes the plan ready for routing. */
void plan_close(Plan *plan);

/* Says what is wrong with a plan that cannot be run, or that would lose or repeat rows. */
Status plan_check(const Plan *plan, const char *strategy, Error *error);

/* The memory that making and holding the plan takes. */
size_t plan_bytes(const Plan *plan);

/* The number of grids. */
static inline size_t plan_hot_count(const Plan *plan) {
    return plan->hot_index.count;
}

/* The number of those that are for single keys. */
static inline size_t plan_hot_key_count(const Plan *plan) {
    return plan->splits_buckets ? 0 : plan_hot_count(plan);
}

/* The number of hot keys and buckets that the planner had to place. */
static inline size_t plan_items(const Plan *plan) {
    return plan_hot_count(plan) +
           (plan->placement.bucket_nodes ? (size_t)plan->nodes * BUCKETS_PER_NODE : 0);
}

/* The grid of the key or of its bucket, or NULL. */
static inline const HotKey *plan_hot_key(const Plan *plan, uint64_t key) {
    size_t number = key_index_find(&plan->hot_index,
                                   plan->splits_buckets ? bucket_of_key(key, plan->nodes) : key);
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

/* Whether a side's cold rows need not move; and whether none of its keyed rows need. */
bool plan_keeps_cold_rows(const Plan *plan, Side side);
bool plan_keeps_local(const Plan *plan, Side side);

/* If a node builds on this side, the fraction of its rows that are in a hash table with repeated
 * keys, which takes a second pass to build. It is 0 without a sample. */
double plan_repeated_share(const Plan *plan, Side side);

static inline uint32_t hot_key_copies(const HotKey *hot, Side side) {
    return hot->lines[other_side(side)];
}

static inline uint32_t hot_key_cells(const HotKey *hot) {
    return hot->lines[LEFT] * hot->lines[RIGHT];
}

static inline uint32_t hot_key_cell_node(const HotKey *hot, uint32_t cell, uint32_t nodes) {
    uint32_t node = hot->nodes ? hot->nodes[cell] : hot->first_node + cell;
    return node < nodes ? node : node - nodes;
}

/* The cell that a node holds; hot_key_cells or more if it holds none. */
uint32_t hot_key_node_cell(const HotKey *hot, uint32_t node, uint32_t nodes);

/* The line of this side that passes through a cell. */
static inline uint32_t hot_key_line(const HotKey *hot, Side side, uint32_t cell) {
    return side == LEFT ? cell / hot->lines[RIGHT] : cell % hot->lines[RIGHT];
}

/* The node of a row's copy number `copy`, when the row has picked `line`. */
static inline uint32_t hot_key_node(const HotKey *hot, Side side, uint32_t line, uint32_t copy,
                                    uint32_t nodes) {
    uint32_t cell =
        side == LEFT ? line * hot->lines[RIGHT] + copy : copy * hot->lines[RIGHT] + line;
    return hot_key_cell_node(hot, cell, nodes);
}
