/* The user's tables, each of which becomes a view of its name in DuckDB. */
#pragma once

#include "datasets/sql/request.h"
#include "datasets/sql/syntax.h"
#include "datasets/sql/tables/typing.h"

typedef struct {
    const TableRequest *request;
    Headings columns;
    const Typing *typings; /* of a text file's columns; NULL for Parquet */
    const char *copy;      /* the table of ours that holds a text file's rows */
} SqlTable;

typedef LIST(SqlTable) SqlTables;

/* Opens those that the statement mentions, and then shuts DuckDB off from every other file. */
SqlTables tables_open(Session *session, const SqlRequest *request, const Statement *statement);

/* Fails if there is none of that name. */
const SqlTable *tables_find(Session *session, const SqlTables *tables, const char *name);

/* Frees the rows, once the scans have been made. */
void tables_drop(Session *session, const SqlTables *tables);

/* Each of these two returns the SELECT of the table's view. */

/* text_table.c. Columns that the statement cannot use are not read, and are NULL. */
const char *text_table_load(Session *session, const SqlRequest *request, const Statement *statement,
                            SqlTable *table);

/* parquet_table.c */
const char *parquet_table_select(Session *session, const Parts *parts);
