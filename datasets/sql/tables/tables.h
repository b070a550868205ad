/* The user's tables, each of which becomes a view of its name in DuckDB. */
#pragma once

#include "datasets/read/parquet/parquet.h"
#include "datasets/sql/request.h"
#include "datasets/sql/syntax.h"
#include "datasets/sql/tables/typing.h"

typedef struct {
    const TableRequest *request;
    const char *source; /* SQL for its rows: our copy of a text file, or the Parquet files */
    LIST(SqlColumn) stored;
    Headings columns; /* the same, as the view names and types them */

    /* How to read the file again, as `join` would. */
    const char *path;
    FileOptions options;

    /* A Parquet table's. */
    Names files;
    InexactColumns inexact;
    bool has_mixed_types; /* some column has one type in one file, and another in the next */
} SqlTable;

typedef LIST(SqlTable) SqlTables;

/* Opens those that the statement mentions, and then shuts DuckDB off from every other file. */
SqlTables tables_open(Session *session, const SqlRequest *request, const Statement *statement);

/* The statement's outputs. A column of digits such as 02 is text, and one of 9:30 is a time, unless
 * the statement is valid only with the other type; this then changes it. */
Headings tables_describe(Session *session, const SqlRequest *request, SqlTables *tables,
                         const Statement *statement, const char *sql);

/* Fails if there is none of that name. */
const SqlTable *tables_find(Session *session, const SqlTables *tables, const char *name);

/* Frees the rows, once the scans have been made. */
void tables_drop(Session *session, SqlTables *tables);

/* text_table.c. Columns that the statement cannot use are not read, and are NULL. */
void text_table_load(Session *session, const SqlRequest *request, const Statement *statement,
                     SqlTable *table);

/* parquet_table.c */
void parquet_table_open(Session *session, const SqlRequest *request, const Parts *parts,
                        SqlTable *table);

/* Fails if DuckDB would change a value of this column, which the query uses. */
void parquet_table_check_column(Session *session, const SqlTable *table, size_t place);

/* The name as one of a list of columns, such as --left-key takes. */
static inline const char *table_column_in_file(Region *region, const char *name, size_t place) {
    return dialect_position(name) ? region_printf(region, "%zu", place + 1)
                                  : sql_name(region, name);
}
