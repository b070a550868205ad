/* How a file is written: its delimiter, quoting, escapes and NULLs. The user's word is final; the
 * rest is worked out once, from the file's first block. */
#pragma once

#include "datasets/read/text/records.h"
#include "datasets/values/notation.h"
#include "kernels/base/status.h"

typedef enum {
    FORMAT_DETECT,
    FORMAT_POSTGRES_TEXT,
    FORMAT_POSTGRES_CSV,
    FORMAT_CLICKHOUSE_TSV,
    FORMAT_CLICKHOUSE_CSV,
    FORMAT_MYSQL,
    FORMAT_HIVE,
    FORMAT_SPARK,
    FORMAT_TPCH,
    FORMAT_SPREADSHEET,
    FORMATS,
} Format;

extern const char *const format_names[FORMATS + 1]; /* ends with NULL */

typedef enum { ROWS_DETECT, ROWS_SKIP, ROWS_KEEP } RowChoice;

/* What the user said. Zero means nothing. */
typedef struct {
    Format format;
    char delimiter;
    bool header, no_header, no_quotes;
    Escapes escapes;
    RowChoice empty_rows, odd_rows;
    Notation notation;
    const char *const *nulls;
    size_t null_count;
    const char *side;   /* "left-" or "right-", for naming options in messages; may be NULL */
    size_t key_columns; /* a file of nothing else may well have rows that are all NULL */
    uint64_t memory;    /* for decoding Parquet; 0 for no limit */
} FileOptions;

/* What a file is judged by. */
typedef struct {
    const char *name;
    Span head;
    bool is_whole; /* the head is all of the file */
    const FileOptions *options;
    const Strings
        *wanted; /* the columns that will be asked for, as names or positions; maybe none */
} FileHead;

typedef struct {
    Syntax syntax;
    bool undoes_escapes; /* \t is a tab, even if no backslash is known to protect a delimiter */
    bool quoting_is_a_guess, escapes_are_a_guess;
    bool quotes_every_field;  /* in the first rows */
    bool quotes_may_be_stray; /* they were taken for CSV's, but this delimiter often has none */
    const char *const *nulls; /* a spelling in quotes matches a quoted field */
    size_t null_count;
    bool nulls_are_a_guess;
    bool empty_may_be_text; /* without quotes, an empty text and NULL look alike */
} Dialect;

/* Files with a header are more often a spreadsheet's, and those without a database's. */
Status dialect_detect(const FileHead *file_head, bool has_header, Dialect *dialect, Error *error);

/* Turns escapes on if they make a better table of this head, as a later part's may. */
void dialect_detect_escapes(const FileHead *file_head, Dialect *dialect);

const char *dialect_delimiter_name(const Dialect *dialect);

/* sample.c: a file's first records. */

/* The first records that are not blank. Returns what is wrong with the next, or NULL. */
const char *dialect_sample(const FileHead *file_head, const Syntax *syntax, RecordList *sample);

/* The commonest number of fields. */
size_t sample_width(const RecordList *sample);

enum { MOST_TITLE_RECORDS = 30 };

/* The first record that has all the wanted names, or the number of records. */
size_t sample_find_names(const RecordList *sample, const Strings *wanted);

/* column_names.c: compares columns' names as users and exporters write them. */

/* The position, from 1, that a column's name stands for; 0 if it is a name. */
size_t dialect_position(const char *column);

/* How many of the columns are given by name. */
size_t dialect_count_names(const Strings *columns);

/* Names match without regard to letter case or surrounding spaces. */
bool dialect_names_match(Span a, Span b);

/* The index of the first of `names` that matches, or their count. */
size_t dialect_find_name(const Strings *names, const char *name);

/* Like dialect_names_match, and without regard to what separates the words: Customer Id is
 * customer_id. */
bool dialect_names_resemble(Span a, Span b);

/* Whether the records hold the same texts, padding and byte-order marks aside. */
bool records_are_alike(const Record *a, const Record *b);

/* Whether it has the header's names, in any order. */
bool record_shuffles(const Record *record, const Record *header);
