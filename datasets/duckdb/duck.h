/* The one binding to DuckDB: a database in memory that stays off the network and writes no file.
 * Nothing here is collective. A Duck is for one thread at a time; duck_connect gives more. */
#pragma once

#include "kernels/base/status.h"
#include "kernels/base/text.h"

typedef struct Duck Duck;

typedef struct {
    const char *needed_by; /* for the message when the library is missing: "--sql" */
    int threads;           /* counting the caller; with 1, each connection works on its caller's */
    uint64_t memory_bytes; /* beyond them a statement fails with STATUS_NO_MEMORY; 0 for no limit */
} DuckSettings;

/* Loads the library on first use. `*duck` is NULL after a failure. */
Status duck_open(const DuckSettings *settings, Duck **duck, Error *error);

/* Another connection to the same database. Close it before `duck`. */
Duck *duck_connect(const Duck *duck);
void duck_close(Duck *duck);

/* From now on no connection can read any file but these. DuckDB lets no setting undo that. */
Status duck_confine(Duck *duck, const char *const *paths, size_t count, Error *error);

/* Opens the message for a sound file with a codec, an encoding or encryption that DuckDB lacks. */
#define DUCK_UNSUPPORTED "not supported: "

/* Runs one statement for its effect. */
Status duck_run(Duck *duck, const char *sql, Error *error);

/* Adds the SQL string that names this one local file to read_parquet() and its like, which would
 * take "a[1]" for a pattern, "~" for the home folder and "s3://b" for an address. */
void duck_add_path(Text *sql, const char *path);

/* The same for a list of files, which is not empty. */
void duck_add_paths(Text *sql, const Names *paths);

/* A column of a batch, as DuckDB lays it out. */

/* DuckDB's own numbers. Other types have other numbers: cast those in SQL to read them. */
typedef enum {
    DUCK_BOOLEAN = 1,
    DUCK_INT8,
    DUCK_INT16,
    DUCK_INT32,
    DUCK_INT64,
    DUCK_UINT8,
    DUCK_UINT16,
    DUCK_UINT32,
    DUCK_UINT64,
    DUCK_FLOAT,
    DUCK_DOUBLE,
    DUCK_TIMESTAMP, /* microseconds since 1970 */
    DUCK_DATE,      /* days since 1970 */
    DUCK_TIME,      /* microseconds since midnight */
    DUCK_INT128 = 16,
    DUCK_TEXT,
    DUCK_BLOB,
    DUCK_DECIMAL,
    DUCK_TIMESTAMP_TZ = 31,
} DuckType;

typedef __int128 DuckInteger;

typedef struct {
    const char *name;
    DuckType type;
    DuckType stored; /* the same, or the integer type that holds a decimal, date or time */
    int scale;       /* of a decimal: the stored integer is the value times 10^scale */
    void *values;
    uint64_t *present; /* a bit for each row that is not NULL; may be NULL if none is */
} DuckColumn;

static inline bool duck_is_null(const DuckColumn *column, size_t row) {
    return column->present && !(column->present[row / 64] >> row % 64 & 1);
}

/* Of a row that is not NULL, in a column that is stored as a boolean or an integer. */
static inline DuckInteger duck_integer(const DuckColumn *column, size_t row) {
    const void *values = column->values;
    switch (column->stored) {
    case DUCK_INT8:
        return ((const int8_t *)values)[row];
    case DUCK_INT16:
        return ((const int16_t *)values)[row];
    case DUCK_INT32:
        return ((const int32_t *)values)[row];
    case DUCK_INT64:
        return ((const int64_t *)values)[row];
    case DUCK_UINT16:
        return ((const uint16_t *)values)[row];
    case DUCK_UINT32:
        return ((const uint32_t *)values)[row];
    case DUCK_UINT64:
        return ((const uint64_t *)values)[row];
    case DUCK_INT128: {
        DuckInteger value; /* DuckDB aligns it to 8 bytes only */
        memcpy(&value, (const char *)values + row * sizeof value, sizeof value);
        return value;
    }
    default:
        return ((const uint8_t *)values)[row];
    }
}

/* Of a row that is not NULL, in a column of text or blobs. It lasts as long as the batch. */
static inline Span duck_text(const DuckColumn *column, size_t row) {
    typedef struct {
        uint32_t length;
        char start[4];
        const char *whole; /* up to 12 bytes lie in place instead, from `start` on */
    } Entry;
    const Entry *entry = (const Entry *)column->values + row;
    return (Span){entry->length <= 12 ? (const char *)entry + offsetof(Entry, start) : entry->whole,
                  entry->length};
}

/* rows.c: a statement's result, which arrives in batches as it is computed:
 *
 *     DuckRows rows;
 *     duck_query(duck, sql, &rows, error);
 *     while (duck_rows_next(&rows, error)) { ... rows.columns[c], rows.count ... }
 *     duck_rows_close(&rows);
 *
 * A connection has one open result at a time. */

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

/* writer.c: adds rows to a table. Put a value in each column, then end the row. */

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

/* function.c: lets SQL call a C function that turns a text, or a blob, into a text. */

/* Replaces `*text` by UTF-8, which may lie in `scratch`, or returns false for NULL. It is not
 * called for NULL. Several threads may call it at once. */
typedef bool DuckTextFunction(const void *context, Span *text, Text *scratch);

/* Defines it for all connections to the database, which `context` must outlast. */
Status duck_define_function(Duck *duck, const char *name, DuckType argument,
                            DuckTextFunction *function, const void *context, Error *error);
