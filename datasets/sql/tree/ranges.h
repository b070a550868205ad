/* A filter on the result of an aggregate cannot be computed beforehand, but an operator can keep a
 * range of its words. */
#pragma once

#include "datasets/sql/tree/tree.h"

/* Gives the node a range, if the filter compares one result with constants or tests it for NULL. */
bool ranges_add(Tree *tree, size_t node, const Expr *filter);
