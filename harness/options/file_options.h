/* The options that say how to read a file, which every command that reads tables shares. */
#pragma once

#include "datasets/keys/reading.h"
#include "datasets/statistics/catalog.h"
#include "harness/options/options.h"

/* As given. */
typedef struct {
    const char *delimiter, *count_column, *node_column, *carry;
    bool header, no_header, no_quotes;
    int format, escapes, empty_rows, odd_rows, decimal_mark, date_order;
    Names nulls;
} FileFlags;

extern const char *const key_type_names[];

void file_flags_add(Options *options, const char *prefix, FileFlags *flags);

/* Only those that say how a file is written. */
void file_flags_add_dialect(Options *options, const char *prefix, FileFlags *flags);

/* One side's flags, with those for both sides where it has none. */
FileFlags file_flags_merge(const FileFlags *own, const FileFlags *common);

Status file_flags_read(const FileFlags *flags, FileOptions *options, Error *error);

/* statistics_options.c: the options that put a database's statistics in place of rows, for
 * `inspect` and `predict`. */

/* Starts zeroed. */
typedef struct {
    const char *path;
    Names rows;
} StatisticsOptions;

void statistics_options_add(Options *options, StatisticsOptions *statistics);

/* Gives the catalog's tables the sizes that --rows names. */
Status statistics_options_apply(const StatisticsOptions *statistics, Catalog *catalog,
                                Error *error);
