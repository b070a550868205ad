/* Shows the planner a stream as a Table, without storing its rows. A sample of the rows at the
 * start of its pipeline is pushed through the joins that are already built (Leis et al., 2017). */
#pragma once

#include "mpi/query/execution.h"
#include "mpi/query/row_key.h"

/* A table without shards, for rows of this key that travel as `width` words. */
Table stream_table_open(const QueryExecution *run, const RowKey *key, size_t width,
                        bool is_replicated);

/* Counts or estimates each node's rows. The stream and the key must last as long as the table,
 * which needs no freeing. Collective. */
Table stream_table(VectorStream *stream, const RowKey *key, size_t width, bool counts_exactly);

/* Replaces the estimates of its rows, once they have been counted. */
void stream_table_correct(Table *table, const uint64_t *node_rows, uint64_t total_rows);
