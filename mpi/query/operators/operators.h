/* The operators. Each opens as a stream with the columns that it has been prepared to make.
 *
 * docs/design.md lists the steps to add one. */
#pragma once

#include "kernels/aggregate/grouper.h"
#include "mpi/query/execution.h"

/* What the operator above sees: the rows that meet the conditions, counted and timed. */
VectorStream *operator_open(QueryExecution *run, size_t number);

VectorStream *scan_open(QueryExecution *run, size_t number);
VectorStream *join_open(QueryExecution *run, size_t number);
VectorStream *aggregate_open(QueryExecution *run, size_t number);

/* Each thread takes one contiguous range of rows, in order of thread. */
VectorStream *scan_open_in_order(QueryExecution *run, size_t number);

/* How this operator's rows become an input of the join that reads them. */
Packing join_packing(const PreparedQuery *prepared, size_t input);

/* Removes the stream's duplicate rows on each node, and gives each row a new id if the last
 * column is an id. */
VectorStream *aggregate_drop_repeats(VectorStream *input, bool has_ids);

/* Notes the memory and the steps that a node's merge took. */
void aggregate_note_merging(const QueryExecution *run, uint32_t node, const GroupShape *shape,
                            Grouped grouped, bool is_dense);
