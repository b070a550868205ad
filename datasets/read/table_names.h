/* Finds the table that a user means, among several. */
#pragma once

#include "datasets/read/text/records.h"
#include "kernels/base/status.h"

typedef struct {
    const char *schema, *name; /* the schema may be empty */
    Strings columns;
} NamedTable;

typedef struct {
    NamedTable *items;
    size_t count, capacity;
    const char *source; /* for messages: where the tables come from */
} NamedTables;

/* `written` is NAME or SCHEMA.NAME, with or without SQL's quotes. Letter case, and then the schema
 * public, decide only between several that fit. Returns tables->count after an error. */
size_t named_tables_find(const NamedTables *tables, Span written, Error *error);

/* Likewise, or by its position from 1. Returns the number of columns if there is none. */
size_t named_table_column(const NamedTable *table, const char *written);

void named_table_refuse_column(const NamedTable *table, const char *written, Error *error);

/* The places of a comma-separated list of columns, of which there may be `most`. */
size_t named_table_columns(const NamedTable *table, const char *list, size_t *columns, size_t most,
                           Error *error);
