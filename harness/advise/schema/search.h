/* Minimises a sum of unary and pairwise costs over discrete variables. Each table's storage is a
 * variable, and each join adds a pairwise cost. */
#pragma once

#include "harness/advise/schema/elimination.h"

/* How many combinations of options one step may try. */
enum { SEARCH_EFFORT = 1 << 18 };

/* Sets each variable's option. Returns whether the total is the proven minimum. If the graph of
 * pairs is too dense for `effort`, it is only the least that was found. An infinite unary cost
 * rules an option out, but one must remain. Pairwise costs are finite. */
bool search_least(const CostFunction *all, size_t effort, size_t *options);
