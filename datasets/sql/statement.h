/* What one SELECT mentions, found in its syntax tree before any table is read. */
#pragma once

#include "datasets/sql/syntax.h"

/* The only table functions that a statement may call. */
#define SERIES_FUNCTIONS "range generate_series unnest"

typedef struct {
    const char *catalog, *schema, *name; /* the first two may be empty */
    const char *alias;                   /* or else the name */
} TableName;

typedef struct {
    LIST(TableName) tables; /* in the order of the text */
    Names with_names, columns;
    Counts casts, divisions; /* their positions */
    bool has_star, renames;
    bool counts_columns; /* by #N, COLUMNS or PIVOT, it depends on their order */
    bool hides_names;    /* by NATURAL or by renaming, it may compute with any column */
    /* By WITH, or by a subquery that is not in FROM or WHERE, DuckDB may bind the tables in another
     * order. */
    bool binds_out_of_order;
} Statement;

/* Refuses what can be seen not to run. */
Statement statement_parse(Session *session, const char *sql);

/* Whether the statement has a CAST where this expression of its plan has its position. */
bool statement_has_cast_at(const Statement *statement, const json_t *expression);

/* The statement with // for each /, which truncates a quotient of integers. Its tables must be
 * open. */
const char *statement_with_integer_division(Session *session, const Statement *statement,
                                            const char *sql);

static inline bool statement_may_name(const Statement *statement, const char *column) {
    return statement->hides_names || names_have(&statement->columns, column);
}
