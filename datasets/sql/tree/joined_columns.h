/* Makes an equality of two columns match the keys that `join` would match on the same files. */
#pragma once

#include "datasets/sql/tree/tree.h"

/* Where SQL's equality of the typed values would differ, replaces both sides by the keys'
 * spellings, and returns true. Fails with the question that `join` would ask. Other expressions
 * than columns are left as they are. */
bool joined_columns_match(Tree *tree, const Expr *sides[SIDES]);
