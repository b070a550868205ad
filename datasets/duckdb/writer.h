/* Adds rows to a table. Put a value in each column, then end the row. */
#pragma once

#include "datasets/duckdb/column.h"
#include "datasets/duckdb/duck.h"

typedef struct DuckWriter DuckWriter;

/* NULL after a failure. `table` is the name itself, without quotes. */
DuckWriter *duck_writer_open(Duck *duck, const char *table, Error *error);

void duck_put_null(DuckWriter *writer, size_t column);
/* For a column that is stored as a boolean or a signed integer, which the value must fit. */
void duck_put_integer(DuckWriter *writer, size_t column, DuckInteger value);
void duck_put_double(DuckWriter *writer, size_t column, double value);
/* For a column of text the bytes must be UTF-8. */
void duck_put_text(DuckWriter *writer, size_t column, Span value);

Status duck_end_row(DuckWriter *writer, Error *error);

/* The rows are in the table once this has succeeded. */
Status duck_writer_close(DuckWriter *writer, Error *error);
