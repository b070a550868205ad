/* Brings an aggregate's partial results to the nodes that merge them, through the exchange that
 * joins use, with a plan of one movement. */
#pragma once

#include "kernels/aggregate/group_table.h"
#include "mpi/query/operators/operators.h"

typedef struct {
    size_t number; /* of the operator */
    const GroupShape *shape;
    size_t group_keys; /* the first words, which are hashed */
    /* A strategy that looks for hot keys may split a group by the shape's other keys. */
    bool may_split;
    /* Optional: an earlier plan whose buckets to keep, so that only the groups it split move. */
    const Plan *follows;
} GroupMove;

Packing group_move_packing(const QueryExecution *run, const GroupMove *move);

/* The right table is empty. Collective. */
Plan group_move_plan(QueryExecution *run, const GroupMove *move, const Table tables[SIDES]);

/* Materialises the input, and plans on it. The stream has the rows that arrive. Collective. */
VectorStream *aggregate_exchange(VectorStream *input, GroupMove move, Plan *plan);
