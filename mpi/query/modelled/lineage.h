/* Where the values of a modelled query's columns come from.
 *
 * One table drives the query, and every join looks up a unique key of another. So any column is one
 * of the driving table's, its root, or follows from that by a chain of lookups. */
#pragma once

#include "mpi/query/modelled/key_distribution.h"
#include "mpi/query/prepared.h"

/* Rows with one value of `column` are on one node, unless the plan treats the value as hot. */
typedef struct {
    Column column;      /* NO_COLUMN if there is none */
    const Plan *plan;   /* that moved them */
    bool is_at_partner; /* they were broadcast, and emitted where their one partner is stored */
} Colocation;

/* The side whose key is unique. */
Side lineage_looked_up(const PreparedQuery *prepared, const Operator *join);

/* The column that a unique key was looked up by, and so is equal to; or else the column itself. */
Column lineage_origin(const PreparedQuery *prepared, Column column);
Column lineage_root(const PreparedQuery *prepared, Column column);

/* The id of the row that a lookup of this word finds; 0 if none. */
uint64_t lineage_find(const BaseTable *table, Column unique, Word word);

/* Some columns of the joined rows. */
typedef struct {
    Column columns[MAX_GROUP_COLUMNS + 1];
    Word constants[MAX_GROUP_COLUMNS + 1]; /* in place of each NO_COLUMN */
    Column argument;                       /* optional: whose values to count within each */
    Colocation colocation;                 /* a value with a hot parent counts as having none */
} ColumnSelection;

/* Adds shares that sum to 1. The selection has as many columns as the frequencies are wide. */
void lineage_add_frequencies(const PreparedQuery *prepared, const ColumnSelection *selection,
                             Frequencies *frequencies);
