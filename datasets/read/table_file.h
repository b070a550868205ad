/* One of users' tables: its files, how they are written, and its columns. scanner.h reads its rows.
 */
#pragma once

#include "datasets/read/parquet/parquet.h"
#include "datasets/read/source.h"
#include "datasets/read/text/outline.h"
#include "datasets/read/text/records.h"
#include "datasets/values/value.h"
#include "kernels/base/status.h"

typedef struct {
    const char *name; /* for messages */
    const char *side; /* goes before an option's name in them */
    FileOptions options;
    Strings wanted; /* of the columns asked for, those that are not folders' names */
    Parts parts;
    Parquet *parquet; /* NULL for text */
    Dialect dialect;
    bool has_header, keeps_empty_rows, ends_with_delimiter;
    Strings columns;    /* their names, or column1, column2, ... without a header */
    size_t own_columns; /* the first ones; the rest are folders' names */

    /* The part that is open. */
    Source source;
    Outline outline;

    uint64_t rows, skipped_rows, skipped_non_rows;
    bool null_spellings_seen[2];
} TableFile;

/* Works out the dialect and reads the header. `wanted` helps with both, and may be empty. `name`
 * stands for the path in messages. Close the file even after an error. */
Status table_file_open(TableFile *file, const char *path, const char *name,
                       const FileOptions *options, const Strings *wanted, Error *error);

/* A copy that borrows all but the open part, and so can turn to another. */
TableFile table_file_without_part(const TableFile *file);

/* Turns to another file of the folder, and outlines it. */
Status table_file_open_part(TableFile *file, size_t index, Error *error);

/* The index of the column with this name or position. */
Status table_file_find(const TableFile *file, const char *column, size_t *index, Error *error);

ColumnKind table_file_kind(const TableFile *file, size_t column);

/* Why the column cannot be a key, as in "is nested"; or NULL. */
const char *table_file_obstacle(const TableFile *file, size_t column);

/* If a column is named as GROUP BY's count is, adds how to read the table as a histogram. */
bool table_file_hint_at_counts(const TableFile *file, Text *hint);

/* Says what was assumed, once the file has been read. The caller frees it. */
char *table_file_describe(const TableFile *file);

void table_file_close(TableFile *file);

/* The table that a path is named after: orders for /data/orders.csv.gz. The caller frees it. */
char *table_file_table_name(const char *path);

/* column_places.c: where the chosen columns of a table are in one of its parts. */

static const size_t IN_FOLDER_NAME = SIZE_MAX;

/* Both arrays are by choice. */
typedef struct {
    size_t *fields;   /* its place among the part's own columns, or IN_FOLDER_NAME */
    Value *constants; /* the value of each that is in a folder's name */
    Strings folder_values;
} ColumnPlaces;

/* Finds them among the part's `names` or, if that is NULL, by position; or else in its path. Free
 * them even after an error. */
Status column_places_find(ColumnPlaces *places, const TableFile *file, size_t part,
                          const Strings *names, const size_t *columns, size_t count, Error *error);
void column_places_free(ColumnPlaces *places);

/* The value that a folder's name gives its column. */
Value column_places_folder_value(const FileOptions *options, bool is_parquet, Span text);

/* table_names.c: finds the table that a user means, among several. */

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
