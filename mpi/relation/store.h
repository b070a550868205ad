/* Puts rows on the nodes that store them. */
#pragma once

#include "mpi/comm/cluster.h"
#include "mpi/relation/table.h"

typedef struct {
    Row row;
    uint64_t weight; /* 0 for an ordinary row; a table has either none or only weighted rows */
    uint32_t node;   /* ignored for a replicated table */
    bool is_null;
} NewRow;

/* An empty table on `nodes` nodes. Either each rank is one of them, or the cluster has a single
 * rank, which stands in for them all. */
Table store_open(const Cluster *cluster, Storage storage, uint32_t nodes);

/* The node that the table's storage rule gives a row. STORED_IN_ORDER needs `total_rows` to be set;
 * STORED_BY_COLUMN is for the caller to decide. */
uint32_t store_node_of(const Table *table, Row row, bool is_null);

/* Sends a slice of rows to their nodes. Collective. */
void store_rows(const Cluster *cluster, Table *table, const NewRow *rows, size_t count);

/* Puts each shard in order of id, which is free if its rows arrived so, and sets `total_rows`.
 * Collective. */
void store_close(const Cluster *cluster, Table *table);
