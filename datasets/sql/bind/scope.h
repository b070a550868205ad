/* The names that an expression can use, and what they stand for. */
#pragma once

#include "datasets/sql/tree/expression.h"

typedef struct {
    const char *table, *name; /* either may be empty */
    const Expr *expr;
    bool needs_table; /* USING has put another column in its place */
} ScopeColumn;

typedef LIST(ScopeColumn) Scope;

/* Counts the columns of this name, and gives the first one's place. `table` may be empty. */
size_t scope_find(const Scope *scope, const char *table, const char *name, size_t *place);

/* Whether * or table.* stands for the column. */
bool scope_column_is_in(const ScopeColumn *column, const char *table);
