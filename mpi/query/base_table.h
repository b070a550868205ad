/* The rows of a scan, as the datanodes store them: an array of words for each column. */
#pragma once

#include "mpi/comm/cluster.h"
#include "mpi/query/column_hash.h"
#include "mpi/query/query.h"

/* What one node stores. */
typedef struct {
    Word **columns; /* in the order of the scan's */
    size_t rows, capacity;
} BaseShard;

typedef struct KeyDistribution KeyDistribution;

/* As in a Table, each rank is one node, or a single rank stands in for them all. */
typedef struct {
    Scan scan;
    uint32_t nodes, first_node, shard_count;
    BaseShard *shards;
    uint64_t total_rows; /* without replicas */
    size_t number;       /* of its scan */
    /* Optional, and to be set before there are rows: a database's hash for each of the query's
     * operators. Like `nodes`, it is the same in all its tables. */
    const ColumnHash *const *hashes;
    /* If not NULL, the shards are empty, and only a prediction can use the table. */
    KeyDistribution *distribution;
} BaseTable;

/* The scan must be complete, and so must the query: a table is kept whole on every node only where
 * a join can use that. */
BaseTable base_table_open(const Cluster *cluster, const Query *query, size_t scan, uint32_t nodes);
void base_table_free(BaseTable *table);

/* Sends the table's next rows to their nodes. Any rank may bring some, and they count in the order
 * of the ranks. All ranks' rows together must stay under 1 GiB. A row goes to its node in
 * `given`, or where the scan's storage says if that is NULL or NULL_WORD. Collective. */
void base_table_add(const Cluster *cluster, BaseTable *table, const Word *const *columns,
                    const Word *given, size_t count);

/* Sets `words` to the row with this number, from 0. Called by many threads at once. */
typedef void RowMaker(const void *context, uint64_t number, Word *words);

/* Fills an empty table. Each node makes its own rows, so nothing is sent. */
void base_table_make(BaseTable *table, uint64_t rows, RowMaker *make, const void *context);
