/* Estimates the number of groups in a modelled aggregate, per node and in total. */
#pragma once

#include "mpi/query/modelled/modelled.h"
#include "mpi/query/operators/aggregate_states.h"

/* A cell is a row of the aggregate's first stage: a group, together with a value if distinct
 * values are counted. */
typedef struct {
    const QueryExecution *run;
    size_t number;
    const ModelledRows *input;
    Frequencies frequencies; /* of all the grouping sets; each set's shares add up to 1 */
    bool by_group;           /* the input is colocated by the groups' only column */
    bool by_parent;          /* or by the key through which a group column is looked up */
    bool merges_first; /* each node merges its own rows, as it does unless they are sent at once */
} ModelledGroups;

ModelledGroups groups_open(const States *states, size_t number, const ModelledRows *input);

/* Whether each group of this entry has all its rows on the node that the input's plan chose. */
bool groups_are_colocated(const ModelledGroups *groups, size_t part);

/* The expected number of an entry's groups that have any row. */
double groups_present(const ModelledGroups *groups, size_t number);

/* The expected pairs of rows with the same cell on an average node. */
double groups_equal_pairs(const ModelledGroups *groups);

/* The result of local pre-aggregation for the groups that are not colocated: the cells of each
 * entry, and those on each node. */
void groups_merge_scattered(const ModelledGroups *groups, double *part_cells, double *node_cells);

/* Adds the groups that are present, or only the colocated ones, to the nodes of each of two
 * placements. `stayed` receives those that both place on the same node. */
typedef struct {
    const Placement *placements[2];
    double *groups[2], *stayed;
} GroupAssignment;

void groups_assign(const ModelledGroups *groups, bool only_colocated,
                   const GroupAssignment *assignment);

/* The share of the rows whose cell is among the first `cells` that a node meets. */
double groups_cached_share(const ModelledGroups *groups, double cells);
