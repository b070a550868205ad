/* Where rows lie. Storage, the exchange, predictions and advice all ask here, so they agree.
 *
 * A node is a function of a key, and a key is a function of the value: an integer is its own key,
 * and text or several columns get theirs from a hash of the value (datasets/keys). */
#pragma once

#include "kernels/base/hash.h"
#include "kernels/rows/batch.h"

enum { MAX_NODES = 65536 };

/* A database hashes NULL like any other value, so it has a key too. A composite key that is only
 * partly NULL has the key of all its parts instead, and such rows spread out. */
static const uint64_t NULL_KEY = 0x4f767548754a6ea5U;

/* A database's hash function (datasets/databases) embeds this as the first member of its own
 * struct. */
typedef struct PlacementFunction PlacementFunction;
struct PlacementFunction {
    /* Each row's node. NULL if the function is only known to exist. */
    void (*place)(const PlacementFunction *function, Batch batch, uint32_t nodes, uint32_t *places);
};

/* Our own hash; and the unknown function that colocated two tables in the database that they
 * came from. */
extern const PlacementFunction placement_hash, placement_observed;

/* placement_hash, for one key. */
static inline uint32_t node_of_key(uint64_t key, uint32_t nodes) {
    return hash_pick(hash_mix(key), nodes);
}

/* Another key that placement_hash puts on the same node, however many there are. A key comes back
 * after 2^32 steps. */
static inline uint64_t key_twin(uint64_t key) {
    uint64_t hash = hash_mix(key);
    return hash_unmix((hash & ~(uint64_t)UINT32_MAX) | (uint32_t)(hash + 1));
}

/* A key that placement_hash puts on this node. Few keys give the same one. */
static inline uint64_t key_on_node(uint64_t key, uint32_t node, uint32_t nodes) {
    uint64_t hash = hash_mix(key);
    uint64_t first = (((uint64_t)node << 32) + nodes - 1) / nodes;
    return hash_unmix((first + hash_pick(hash, UINT32_MAX / nodes)) << 32 | (uint32_t)hash);
}

/* The hash range is cut into this many buckets per node; a plan may hand them to other nodes. */
enum { BUCKETS_PER_NODE = 32 };

static inline uint32_t bucket_of_key(uint64_t key, uint32_t nodes) {
    return node_of_key(key, nodes * BUCKETS_PER_NODE);
}

typedef struct {
    const PlacementFunction *function;
    uint32_t nodes;
    uint32_t *bucket_nodes; /* NULL when each bucket is on the node that the function names */
} Placement;

void placement_place(const Placement *placement, Batch batch, uint32_t *places);

/* The node of one key; our own hash stands in for a function that is not known. */
uint32_t placement_node(const Placement *placement, uint64_t key);

/* The columns that decide a row's node. */
typedef enum { BY_NO_COLUMN, BY_KEY, BY_OTHER_COLUMNS } PlacingColumns;

/* How a relation is distributed over the nodes, or how an operator requires it to be. */
typedef struct {
    PlacingColumns columns;
    Placement placement;
    size_t exceptions; /* hot keys whose rows are not where the placement says */
    bool is_replicated;
} Distribution;

/* Whether rows that are distributed as `actual` satisfy `wanted` without an exchange. */
bool distribution_satisfies(const Distribution *actual, const Distribution *wanted);
