/* Parquet files, which DuckDB's library decodes. parquet_format.c reads their rows. */
#pragma once

#include "datasets/duckdb/duck.h"
#include "datasets/read/text/records.h"

/* inexact.c: the columns of Parquet files that DuckDB cannot read exactly. It cuts nanoseconds from
 * all times but INT64 timestamps without a zone, and reads decimals of over 38 digits as doubles.
 * Different values would then become one key, so such a column is refused wherever its values
 * count. */

/* Starts zeroed. */
typedef struct {
    Strings columns;
    Strings reasons; /* for each, as in "has decimals of over 38 digits" */
} InexactColumns;

#define INEXACT_REMEDY "export it with fewer digits, or as text"

/* Adds those of any of the files. */
Status inexact_columns_find(InexactColumns *inexact, Duck *duck, const Names *paths, Error *error);

/* NULL if the column is read exactly. */
const char *inexact_columns_reason(const InexactColumns *inexact, const char *column);

void inexact_columns_free(InexactColumns *inexact);

/* parquet.c: a file and its schema. */

typedef enum {
    COLUMN_UNDECLARED, /* as all are in a file of text */
    COLUMN_TEXT,
    COLUMN_SCALAR,
    COLUMN_NESTED,
} ColumnKind;

typedef struct {
    Strings names;
    DuckColumn *columns; /* only their types */
    InexactColumns inexact;
} ParquetSchema;

typedef struct {
    Duck *duck; /* does its work on the threads that call it */
    ParquetSchema schema;
} Parquet;

/* By its first bytes or, as those may be damaged, by its name. A pipe is not opened. */
bool parquet_is_file(const char *path);

/* Takes the table's columns from one of its files. `name` stands for that in messages. Close it
 * even after an error. */
Parquet *parquet_open(const char *path, const char *name, uint64_t memory_bytes, Error *error);

/* Takes NULL too. */
void parquet_close(Parquet *parquet);

/* Free the schema even after an error. */
Status parquet_read_schema(Duck *duck, const char *path, const char *name, ParquetSchema *schema,
                           Error *error);
void parquet_schema_free(ParquetSchema *schema);

ColumnKind parquet_kind(DuckType type);

/* Why the column cannot be a key, as in "is nested"; or NULL. */
const char *parquet_obstacle(const ParquetSchema *schema, size_t column);

/* Defines the SQL function PARQUET_BINARY_TEXT. It leaves bytes that are UTF-8 text as they are,
 * and gives all others a text with \xFF escapes that no other bytes have. */
#define PARQUET_BINARY_TEXT "skewbench_binary_text"
Status parquet_define_binary_text(Duck *duck, Error *error);

/* Adds " FROM " and the file. */
void parquet_add_source(Text *sql, const char *path);

/* Puts the file's name before what DuckDB has said, if it has failed. */
Status parquet_blame(const char *name, Error *error);

/* parquet_text.c: the text of Parquet's commonest typed values, as DuckDB's cast to VARCHAR gives
 * it. That cast and its copies cost more than decoding the values does. */

enum { PARQUET_TEXT_BYTES = 48 };

/* The texts of the days that came last, as a table has few. Starts zeroed. */
typedef struct {
    struct {
        int32_t day;
        char text[12]; /* empty if there is none */
    } days[4096];
} DayTexts;

/* Whether parquet_text takes columns of this type. */
bool parquet_text_suits(const DuckColumn *column);

/* Of a row that is not NULL. A time with a zone is in UTC. */
Span parquet_text(const DuckColumn *column, size_t row, DayTexts *known,
                  char room[PARQUET_TEXT_BYTES]);
