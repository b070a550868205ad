/* A statement's result, which arrives in batches as it is computed:
 *
 *     DuckRows rows;
 *     duck_query(duck, sql, &rows, error);
 *     while (duck_rows_next(&rows, error)) { ... rows.columns[c], rows.count ... }
 *     duck_rows_close(&rows);
 *
 * A connection has one open result at a time. */
#pragma once

#include "datasets/duckdb/column.h"
#include "datasets/duckdb/duck.h"

typedef struct {
    DuckColumn *columns; /* their names and types are known from the start */
    size_t column_count;
    size_t count; /* the rows of the present batch */
    struct DuckCursor *cursor;
} DuckRows;

/* `sql` is one statement. Close `rows` whether or not this succeeds. */
Status duck_query(Duck *duck, const char *sql, DuckRows *rows, Error *error);

/* False at the end, and once `error` holds a failure, from here or from elsewhere. */
bool duck_rows_next(DuckRows *rows, Error *error);
void duck_rows_close(DuckRows *rows);
