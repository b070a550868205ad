/* The user's tables, each of which becomes a view of its name in DuckDB. */
#pragma once

#include "datasets/read/parquet/parquet.h"
#include "datasets/sql/request.h"
#include "datasets/sql/statement.h"
#include "datasets/sql/tables/typing.h"

typedef struct {
    const TableRequest *request;
    const char *source; /* SQL for its rows: our copy of a text file, or the Parquet files */
    LIST(SqlColumn) stored;
    Headings columns; /* the same, as the view names and types them */

    const char *typed;  /* the name of a table with the columns that the plan uses */
    Names views;        /* SQL for the names by which the statement reaches it */
    const char *schema; /* in the statement; may be NULL */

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

/* Over its source, with its columns' present types. */
void table_create_views(Session *session, SqlTable *table);

/* mentions.c: the tables that the statement mentions, unopened. */
SqlTables tables_find(Session *session, const SqlRequest *request, const Statement *statement);

/* Those of the table's mentions, in the order of the text. */
Names tables_aliases(Region *region, const SqlRequest *request, const SqlTable *table,
                     const Statement *statement);

/* retyping.c: the statement's outputs. A column of digits such as 02 is text, and one of 9:30 is a
 * time, unless the statement is valid only with the other type; this then changes it. */
Headings tables_describe(Session *session, const SqlRequest *request, SqlTables *tables,
                         const Statement *statement, const char *sql);

/* tables.c: points the views at tables of DuckDB's own, with the columns' types. Without rows they
 * have every column, and show what a plan uses. With rows they have those that have been found to
 * be used, and give the optimiser counts of rows and of distinct values, whatever the files'
 * format. */
void tables_copy(Session *session, const SqlTables *tables, bool with_rows);

/* The column that has this name in such a copy; or NULL. */
const SqlColumn *tables_typed_column(const SqlTable *table, const char *name);

/* Notes that the query needs a column. */
void tables_use_column(const SqlTable *table, const SqlColumn *column);

/* Fails if the values of a column, which the query uses, are in doubt or cannot be read exactly. */
void tables_check_column(Session *session, const SqlTable *table, const SqlColumn *column,
                         const char *label);

/* Frees the texts of the files, which leaves the copies. */
void tables_drop_texts(Session *session, SqlTables *tables);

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
