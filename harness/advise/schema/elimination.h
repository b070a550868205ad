/* Variable elimination (non-serial dynamic programming): minimises a sum of terms, each a table of
 * costs over a few variables. */
#pragma once

#include "kernels/base/region.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef LIST(size_t) Indexes;

static inline void indexes_remove_at(Indexes *list, size_t at) {
    list->count--;
    memmove(list->items + at, list->items + at + 1, (list->count - at) * sizeof(size_t));
}

typedef struct {
    Indexes variables;
    double *costs; /* for each combination of their values; the last variable's changes fastest */
} CostTerm;

typedef LIST(CostTerm) CostTerms;

typedef struct {
    size_t variable_count;
    size_t *value_counts; /* by variable */
    CostTerms terms;
} CostFunction;

/* Adds a term over these variables, with costs of 0 for the caller to set. The region owns it. */
CostTerm cost_function_add_term(Region *region, CostFunction *sum, const size_t *variables,
                                size_t count);

/* The cost of one term, and of all, where the variables have these values. */
double cost_function_term(const CostFunction *sum, const CostTerm *term, const size_t *values);
double cost_function_total(const CostFunction *sum, const size_t *values);

/* Sets the values of the least sum, unless a step would try more than `effort` combinations. */
bool elimination_solve(const CostFunction *sum, size_t effort, size_t *values);

/* One step of local search. Fixes as many variables as `effort` requires, picked by `seed`, and
 * gives the others their optimal values. The sum never rises. */
void elimination_improve(const CostFunction *sum, size_t effort, uint64_t seed, size_t *values);
