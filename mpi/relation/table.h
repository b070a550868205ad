/* A table as the datanodes store it. */
#pragma once

#include "kernels/base/hash.h"
#include "kernels/rows/row.h"

enum { MAX_NODES = 65536 };

/* Leaves the top bits of an id to the hash table. */
static const uint64_t MAX_ROWS = (uint64_t)1 << 46;

typedef enum {
    STORED_BY_ID,       /* a hash of the row id */
    STORED_BY_KEY,      /* a hash of the join key */
    STORED_ROUND_ROBIN, /* row 1 on node 0, row 2 on node 1, ... */
    STORED_REPLICATED,  /* all of it on every node */
    STORED_IN_ORDER,    /* consecutive rows together, in even shares */
    STORED_BY_COLUMN,   /* as other columns of its file say */
} Storage;

/* Rows in order of id. Samples are drawn by position, so that order makes them repeat. */
typedef struct {
    Row *rows;
    size_t count, capacity;
    /* NULL, or for a huge histogram the number of table rows that each stands for. Only predictions
     * take weights; a real join needs the rows themselves. */
    uint64_t *weights;
} Rows;

/* What one node stores. */
typedef struct {
    Rows keyed;
    Rows nulls; /* their `key` repeats the id, so that they can be hashed evenly */
} Shard;

/* For a join each rank is one node and holds one shard. For a prediction a single rank holds the
 * shards of all nodes, or just one when they are all alike because the table is replicated. */
typedef struct {
    Storage storage;
    uint32_t nodes;
    uint32_t first_node; /* the node of shards[0] */
    uint32_t shard_count;
    Shard *shards;
    uint64_t total_rows; /* over all nodes, with NULL keys and weights, without replicas */
} Table;

static inline uint64_t rows_weight(const Rows *rows, size_t index) {
    return rows->weights ? rows->weights[index] : 1;
}

/* How many of this rank's shards to count so that each row of the table counts once. */
static inline uint32_t table_counted_shards(const Table *table) {
    return table->storage == STORED_REPLICATED && table->first_node > 0 ? 0 : table->shard_count;
}

/* How many table rows these stand for. */
uint64_t rows_total(const Rows *rows);

/* Where hashing sends a key, in storage and in the exchange alike. */
static inline uint32_t node_of_key(uint64_t key, uint32_t nodes) {
    return hash_pick(hash_mix(key), nodes);
}

/* A database hashes NULL like any other value, so all NULL keys meet on one node. */
static const uint64_t NULL_HASH = 0xb7e151628aed2a6bU;

static inline uint32_t node_of_null(uint32_t nodes) {
    return hash_pick(NULL_HASH, nodes);
}

/* Each run of `nodes` ids is dealt to the nodes from a hashed starting point. No pattern in the
 * data survives that, yet a node can list its ids without trying everyone's. */
static inline uint32_t node_of_run_start(uint64_t run, uint32_t nodes) {
    return hash_pick(hash_seeded(0, run), nodes);
}

static inline uint32_t node_of_id(uint64_t id, uint32_t nodes) {
    uint32_t node = node_of_run_start((id - 1) / nodes, nodes) + (uint32_t)((id - 1) % nodes);
    return node < nodes ? node : node - nodes;
}

void table_free(Table *table);
