/* A relation as the datanodes store it. */
#pragma once

#include "kernels/base/key_index.h"
#include "kernels/rows/partition.h"
#include "kernels/rows/tuple.h"
#include "mpi/relation/placement.h"

/* Leaves the top bits of a tuple's header to its length. */
static const uint64_t MAX_ROWS = (uint64_t)1 << 46;

/* The rule by which a table is loaded. */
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
    /* NULL, or the number of table rows that each stands for: a histogram on its way to a model. */
    uint64_t *weights;
    uint64_t payload_bytes; /* of all that they stand for */
    bool are_packed;        /* their tuples lie end to end, in the same order */
} Rows;

/* What one node stores. */
typedef struct {
    Rows keyed;
    Rows nulls;                /* their `key` places them, and matches nothing */
    uint64_t partly_null_rows; /* of those, the ones whose key is not NULL_KEY */
} Shard;

/* How wide a table's rows are. Zeroed, it is a narrow table's. */
typedef struct {
    /* Each row's `ref` is the address of a tuple. A prediction needs only the sizes, so there a
     * table whose rows are all alike may go without. */
    bool has_tuples;
    uint32_t most_payload_bytes;
} RowFormat;

static inline bool format_is_wide(RowFormat format) {
    return format.has_tuples || format.most_payload_bytes;
}

static inline size_t format_widest(RowFormat format) {
    return sizeof(Tuple) + format.most_payload_bytes;
}

/* What the row takes when it travels. */
static inline size_t format_row_bytes(RowFormat format, Row row) {
    return format.has_tuples ? tuple_bytes(tuple_at(row.ref)) : format_widest(format);
}

/* Memory for tuples, which never moves. */
typedef struct {
    char *start;
    size_t used, capacity;
} TupleBlock;

typedef struct Table Table;

/* Answers the sampler's questions about a table that is too large to hold. Only a prediction can
 * use one. */
typedef struct TableModel {
    /* The key of one of a shard's keyed rows. */
    uint64_t (*key_at)(const Table *table, uint32_t shard, uint64_t place);
    /* Adds how many rows have each of the keys. */
    void (*count)(const Table *table, const KeyIndex *keys, uint64_t *rows);
    /* The same in a sample of one row in `stride`. `bucket_hits`, which is optional, gets those of
     * the other keys in each of our own placement's buckets. */
    void (*recount)(const Table *table, const KeyIndex *keys, uint64_t stride, uint64_t *key_hits,
                    uint64_t *bucket_hits);
    void (*free)(struct TableModel *model);
} TableModel;

/* Gives the planner the keys of an input that is not held as Rows: that of a query's operator. */
typedef struct TableStream {
    /* Hands the consumer about one in `stride` of a shard's keyed rows, each with its id, on all
     * threads and in no order. The salt decides which. It is called for each counted shard in turn,
     * and is collective. */
    void (*sample)(const struct TableStream *stream, uint32_t shard, uint64_t stride, uint64_t salt,
                   RowConsumer consumer);
    uint64_t least_stride;   /* a denser sample would cost a good part of producing them all */
    uint64_t counted_stride; /* above 1, the shards' counts are estimated from such a sample */
} TableStream;

/* For a join each rank is one node and holds one shard. For a prediction a single rank holds the
 * shards of all nodes, or just one when they are all alike because the table is replicated. */
struct Table {
    Storage storage;
    Distribution distribution;
    RowFormat format;
    uint32_t nodes;
    uint32_t first_node; /* the node of shards[0] */
    uint32_t shard_count;
    Shard *shards;
    TupleBlock *blocks;
    size_t block_count, block_capacity;
    uint64_t total_rows; /* over all nodes, with NULL keys and weights, without replicas */
    bool is_produced;    /* its rows are not stored, and each reading runs other operators */

    /* With either of these, the shards have their counts and no rows. */
    const TableStream *stream;
    TableModel *model;
};

static inline uint64_t table_row_id(const Table *table, Row row) {
    return row_id(table->format.has_tuples, row);
}

static inline uint64_t rows_weight(const Rows *rows, size_t index) {
    return rows->weights ? rows->weights[index] : 1;
}

static inline Partition rows_in_batches(const Rows *rows) {
    return partition_in_place(rows->rows, rows->count);
}

/* How many of this rank's shards to count so that each row of the table counts once. */
static inline uint32_t table_counted_shards(const Table *table) {
    return table->distribution.is_replicated && table->first_node > 0 ? 0 : table->shard_count;
}

/* How many table rows these stand for. */
uint64_t rows_total(const Rows *rows);

/* Room for tuples that lasts as long as the table. A block of its own starts on a cache line. */
void *table_take_tuples(Table *table, size_t bytes);

/* Hands every batch of the counted shards' keyed rows to a consumer, on all threads. */
void table_scan(const Table *table, RowConsumer consumer);

/* About how many keyed rows of the counted shards lie among others of the same key. */
uint64_t table_clustered_rows(const Table *table);

/* Each run of `nodes` ids goes round robin to the nodes from a hashed starting node. That breaks
 * up any pattern in the data, and still lets a node list its own ids without hashing all of
 * them. */
static inline uint32_t node_of_run_start(uint64_t run, uint32_t nodes) {
    return hash_pick(hash_seeded(0, run), nodes);
}

static inline uint32_t node_of_id(uint64_t id, uint32_t nodes) {
    uint32_t node = node_of_run_start((id - 1) / nodes, nodes) + (uint32_t)((id - 1) % nodes);
    return node < nodes ? node : node - nodes;
}

/* The id of a node's row number `index`, under a storage rule that goes by ids. It passes
 * `total_rows` after the node's last. */
uint64_t table_id_at(const Table *table, uint32_t node, uint64_t index);
size_t table_rows_on(const Table *table, uint32_t node);

/* The one node that owns a row which `home` stores. Of a replicated table, each node owns a
 * share. */
static inline uint32_t table_owner(const Table *table, Row row, uint32_t home) {
    return table->distribution.is_replicated ? node_of_id(table_row_id(table, row), table->nodes)
                                             : home;
}

void table_free(Table *table);
