/* The end of a query. The root's words go back into DuckDB as values, and one SELECT there computes
 * the outputs and applies what is left of WHERE and HAVING, DISTINCT, ORDER BY and LIMIT. */
#pragma once

#include "datasets/queries/loaded_query.h"
#include "datasets/sql/bind/binder.h"

typedef struct {
    Tree *tree;
    FinalSteps finish;  /* in terms of the inputs */
    ValueSlots inputs;  /* the values that it needs */
    ValueSlots carried; /* those that the root puts out: the same, but an average is two */
    Headings outputs;   /* as DuckDB would name and type them */
} Coordinator;

/* Has the root carry what is needed. */
Coordinator coordinator_plan(Tree *tree, const FinalSteps *finish, Headings outputs);

/* Fails unless the outputs get the types that DuckDB gives the statement. */
void coordinator_check(Coordinator *coordinator);

/* Returns the number of rows of the result. `writer` may be NULL. */
uint64_t coordinator_run(Coordinator *coordinator, const Query *query, ResultRows rows,
                         ResultWriter *writer);
