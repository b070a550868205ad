/* Predicts a query whose tables have distributions (key_distribution.h) in place of rows. Its
 * operators are planned as in a run, on modelled tables (mpi/predict/modelled), and output only
 * the number of rows on each node.
 *
 * The query must be a chain of joins as in lineage.h, each on one column, under one aggregate. */
#pragma once

#include "mpi/query/execution.h"
#include "mpi/query/modelled/lineage.h"

typedef struct {
    double *node_rows; /* the caller frees it */
    double rows;
    RowLayout layout;
    Colocation colocation;
    bool is_produced; /* by a join */
    uint32_t passes;  /* as in VectorStream */

} ModelledRows;

/* Predicts the scans and joins up to `last`, which reads them all, and returns its output. */
ModelledRows modelled_rows(QueryExecution *run, size_t last);

/* Records the work of every operator, and the number of rows in the answer. */
void modelled_aggregate(QueryExecution *run, size_t number);

/* Makes a modelled table of one from stream_table_open. Its unplaced rows will be distributed as
 * `node_rows` says, or evenly if that is NULL. */
Table modelled_input(Table table, Storage storage, const double *node_rows);
