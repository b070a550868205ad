/* The inputs and frequent values of a query's operators, as a database would run them. */
#pragma once

#include "harness/advise/joins/joins.h"
#include "harness/advise/queries/revision.h"
#include "harness/run/run.h"

/* What all ranks have counted together, for each operator of a fragment. */
typedef struct {
    double stored_loads[MAX_OPERATORS], semi_matches[MAX_OPERATORS];
} FragmentCounts;

typedef struct {
    const Job *job;
    const Revision *revision;
    const Result *result;
    FragmentCounts *counts;
} QueryFacts;

/* The first record of an operator, or NULL if no strategy got that far. */
const OperatorRecord *query_facts_record(const QueryFacts *facts, size_t number);

/* Whether a table is on every node, or a join is of such a table. */
bool query_facts_has_replica(const QueryFacts *facts, size_t number);

/* `hashes` says of each earlier operator whether its rows come out placed by its key. */
JoinCase query_facts_join(const QueryFacts *facts, size_t number, const bool *hashes);

typedef struct {
    CostEstimate before, after; /* in one stage, and in two */
    double busiest, share;      /* of the rows that are exchanged */
} GroupCase;

/* Zeroed unless it exchanges rows. */
GroupCase query_facts_group(const QueryFacts *facts, size_t number);

/* semi_matches.c: the right rows of a semi or anti join of two scans that have a partner. Negative
 * for any other operator, and if the left scan is large. Collective. */
double semi_join_matches(const Cluster *cluster, const Fragment *fragment, size_t number);
