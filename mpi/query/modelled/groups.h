/* How many groups a modelled aggregate finds, on one node and on all. */
#pragma once

#include "mpi/query/modelled/modelled.h"
#include "mpi/query/operators/aggregate_states.h"

/* A cell is a row of the aggregate's first shape: a group, with a value if some are counted. */
typedef struct {
    const QueryExecution *run;
    size_t number;
    const ModelledRows *input;
    Frequencies frequencies; /* of all the grouping sets, each with shares that come to 1 */
    bool by_group;           /* the input is gathered by the one column of the groups */
    bool by_parent;          /* or by one that a group's column is looked up by */
} ModelledGroups;

ModelledGroups groups_open(const States *states, size_t number, const ModelledRows *input);

/* Whether all the rows of this part's groups are on the node that the input's plan gave them. */
bool groups_are_gathered(const ModelledGroups *groups, size_t part);

/* How many of a part's groups have any row. */
double groups_present(const ModelledGroups *groups, size_t number);

/* What is left when each node has merged its rows of the groups that are not gathered: the cells of
 * each part, and those on each node. */
void groups_merge_scattered(const ModelledGroups *groups, double *part_cells, double *node_cells);

/* Adds the groups that are present, or only the gathered ones, to each of two placements' nodes.
 * `stayed` gets those that both put on the node. */
typedef struct {
    const Placement *placements[2];
    double *groups[2], *stayed;
} GroupDeal;

void groups_deal(const ModelledGroups *groups, bool only_gathered, const GroupDeal *deal);

/* The share of the rows whose cell is among the first `cells` that a node meets. */
double groups_cached_share(const ModelledGroups *groups, double cells);
