/* Puts rows on the nodes that store them. */
#pragma once

#include "mpi/comm/cluster.h"
#include "mpi/relation/table.h"

typedef struct {
    /* The key of a NULL row is NULL_KEY, or the key of a composite one's parts. In a table with
     * tuples, `ref` is the address of one that the caller has written, and the store copies it. */
    Row row;
    uint64_t weight; /* 0 for an ordinary row; a table has either none or only weighted rows */
    uint32_t node;   /* ignored for a replicated table */
    bool is_null;
} NewRow;

/* An empty table on `nodes` nodes. Either each rank is one of them, or the cluster has a single
 * rank, which stands in for them all. With tuples, the format's size may start at 0. */
Table store_open(const Cluster *cluster, Storage storage, RowFormat format, uint32_t nodes);

/* The node that the table's storage rule gives a row. STORED_IN_ORDER needs `total_rows` to be set;
 * STORED_BY_COLUMN is for the caller to decide. */
uint32_t store_node_of(const Table *table, uint64_t key, uint64_t id);

/* Makes room for even shares of this many rows, which spares the growing. */
void store_expect(Table *table, uint64_t rows);

/* Sends rows to their nodes, on all threads. Collective. */
void store_rows(const Cluster *cluster, Table *table, const NewRow *rows, size_t count);

/* Puts each shard in order of id, which is quick if its rows arrived in long runs, and sets
 * `total_rows` and the format's size. Collective. */
void store_close(const Cluster *cluster, Table *table);

/* colocation.c: tells whether a database has stored two tables by their join keys, from where their
 * rows are. */

/* If every key has all its rows, of both tables, on one node, says so in their distributions. Keeps
 * to about `memory` on a rank. Collective. */
void colocation_observe(const Cluster *cluster, Table tables[SIDES], uint64_t memory);
