/* Variable elimination (non-serial dynamic programming): minimises a sum of terms, each a table of
 * costs over a few variables. */
#pragma once

#include "kernels/base/list.h"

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

/* Sets the values of the least sum, unless a step would try more than `effort` combinations. */
bool elimination_solve(const CostFunction *sum, size_t effort, size_t *values);

/* One step of local search. Fixes as many variables as `effort` requires, picked by `seed`, and
 * gives the others their optimal values. The sum never rises. */
void elimination_improve(const CostFunction *sum, size_t effort, uint64_t seed, size_t *values);
