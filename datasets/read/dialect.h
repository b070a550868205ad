/* What a file's bytes mean: its delimiter, quoting and header. The user's word is final; the rest
 * is worked out from the file's first block. */
#pragma once

#include "datasets/read/records.h"
#include "kernels/base/status.h"

typedef enum {
    FORMAT_DETECT,
    FORMAT_POSTGRES_TEXT,
    FORMAT_POSTGRES_CSV,
    FORMAT_CLICKHOUSE_TSV,
    FORMAT_CLICKHOUSE_CSV,
    FORMAT_HIVE,
    FORMAT_SPARK,
    FORMAT_TPCH,
    FORMAT_SPREADSHEET,
    FORMATS,
} Format;

extern const char *const format_names[FORMATS + 1]; /* ends with NULL */

typedef enum { EMPTY_ROWS_DETECT, EMPTY_ROWS_SKIP, EMPTY_ROWS_KEEP } EmptyRows;

/* What the user said. Zero means nothing. */
typedef struct {
    Format format;
    char delimiter;
    bool header, no_header, no_quotes;
    EmptyRows empty_rows;
    const char *const *nulls;
    size_t null_count;
    const char *side;   /* "left-" or "right-", for naming options in messages; may be NULL */
    size_t key_columns; /* a file of nothing else may well have rows that are all NULL */
} FileOptions;

typedef struct {
    char delimiter;
    bool has_quotes, has_escapes, has_header;
    bool space_follows_delimiter;
    bool quoting_is_a_guess, escapes_are_a_guess;
    size_t title_records;     /* above the header, blank lines aside */
    bool keeps_empty_rows;    /* rows of nothing but delimiters */
    const char *const *nulls; /* a spelling in quotes matches a quoted field */
    size_t null_count;
    bool nulls_are_a_guess;
} Dialect;

/* `wanted` holds the columns that will be asked for, as names or positions; it may be empty.
 * `is_whole` says that `head` is all of the file. */
Status dialect_detect(const char *name, Span head, bool is_whole, const FileOptions *options,
                      const Words *wanted, Dialect *dialect, Error *error);

/* The position, from 1, that a column's name stands for; 0 if it is a name. */
size_t dialect_position(const char *column);

/* Names match without regard to letter case or surrounding spaces. */
bool dialect_names_match(Span a, Span b);

const char *dialect_delimiter_name(const Dialect *dialect);
