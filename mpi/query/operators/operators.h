/* The operators. Each opens as a stream with the columns that it has been prepared to make.
 *
 * docs/design.md lists the steps to add one. */
#pragma once

#include "kernels/aggregate/grouper.h"
#include "mpi/query/execution.h"

/* What the operator above sees: its rows, counted and timed. An
 * aggregate's groups are stored, if there is an operator above. */
VectorStream *operator_open(QueryExecution *run, size_t number);

VectorStream *scan_open(QueryExecution *run, size_t number);
VectorStream *join_open(QueryExecution *run, size_t number);
VectorStream *aggregate_open(QueryExecution *run, size_t number);

/* Notes the memory and the steps that a node's merge took. */
void aggregate_note_merging(const QueryExecution *run, uint32_t node, const GroupShape *shape,
                            Grouped grouped, bool is_dense);
