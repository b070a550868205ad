/* Minimises a sum of unary and pairwise costs over discrete variables. Each table's storage is a
 * variable, and each join adds a pairwise cost. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t option_count; /* at least 1 */
    double *costs;       /* by option; an infinite one rules it out, but not all may be */
} DesignVariable;

typedef struct {
    size_t variables[2]; /* two different ones */
    double *costs;       /* finite; by the first one's option, and within that by the second's */
} PairCost;

typedef struct {
    DesignVariable *variables;
    size_t variable_count;
    PairCost *pairs;
    size_t pair_count;
} DesignProblem;

/* How many combinations of options one step may try. */
enum { SEARCH_EFFORT = 1 << 18 };

/* Sets each variable's option. Returns whether the total is the proven minimum. If the graph of
 * pairs is too dense for `effort`, it is only the least that was found. */
bool search_least(const DesignProblem *all, size_t effort, size_t *options);

double search_total(const DesignProblem *all, const size_t *options);
