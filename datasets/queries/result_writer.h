/* Writes a query's result as CSV or as Parquet. Its source names the columns, and then puts each
 * value, row by row, as SQL would cast it to text. */
#pragma once

#include "datasets/duckdb/duck.h"

#include <stdio.h>

/* Set `error`, and either `csv` or `parquet_path`. The rest starts zeroed. */
typedef struct {
    Error *error;
    FILE *csv;
    const char *parquet_path;
    bool keeps_formulas; /* in CSV; otherwise a ' keeps a spreadsheet from running such a text */
    uint64_t guarded;    /* the texts that got one */

    Strings names, types;
    bool has_started;
    size_t column; /* of the next value */
    Duck *duck;
    DuckWriter *rows;
} ResultWriter;

/* `type` is DuckDB's name for it. */
void result_writer_add_column(ResultWriter *writer, const char *name, const char *type);

/* A text without data is NULL. */
void result_writer_put(ResultWriter *writer, Span text);

/* Completes the file, unless there has been an error, and frees the writer's memory. */
Status result_writer_close(ResultWriter *writer);
