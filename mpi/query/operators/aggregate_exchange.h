/* Brings an aggregate's partial results to the nodes that merge them, through the exchange that
 * joins use, with a plan of one movement. */
#pragma once

#include "kernels/aggregate/group_table.h"
#include "mpi/query/operators/operators.h"
#include "mpi/query/row_key.h"

typedef struct {
    size_t number; /* of the operator */
    const GroupShape *shape;
    size_t group_keys; /* the first words, which are hashed */
    /* A strategy that looks for hot keys may split a group by the word with its distinct value. */
    bool may_split;
    size_t value_word;
    /* Optional: an earlier plan whose buckets to keep, so that only the groups it split move. */
    const Plan *follows;
} GroupMove;

RowKey group_move_key(const QueryExecution *run, const GroupMove *move);

/* The right table is empty. Collective. */
Plan group_move_plan(QueryExecution *run, const GroupMove *move, const Table tables[SIDES]);

/* Whether a node merges its own rows before they move, given how many pairs of its rows have equal
 * keys on average. */
bool group_move_merges_first(const QueryExecution *run, const GroupShape *shape, double rows,
                             double equal_pairs);

/* Estimates those pairs from a sample, if they matter. Collective. */
double group_move_equal_pairs(VectorStream *input, const GroupShape *shape);

/* Plans on a sample of the input. The stream has the rows that arrive. Collective. */
VectorStream *aggregate_exchange(VectorStream *input, GroupMove move, Plan *plan);
