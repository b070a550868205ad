/* The groups of options that several commands share. */
#pragma once

#include "datasets/databases/database.h"
#include "datasets/keys/reading.h"
#include "datasets/statistics/catalog.h"
#include "harness/options/options.h"

/* file_options.c: the options that say how to read a file, which every command that reads tables
 * shares. */

/* As given. */
typedef struct {
    const char *delimiter, *count_column, *node_column, *carry;
    Names nulls;
    FileOptions options; /* those that need no more reading */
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

/* database_options.c: the options that name a database, which `inspect`, `join`, `predict` and
 * `query` share. */

typedef enum {
    SETTING_BROADCAST,
    SETTING_FACTOR,
    SETTING_THRESHOLD,
    SETTING_SIZE,
    PLANNER_SETTINGS
} PlannerSetting;

/* Starts zeroed. */
typedef struct {
    DatabaseChoice choice;
    Names column_types; /* as given; resolving puts them in `choice` */

    Names given_settings;
    double settings[PLANNER_SETTINGS]; /* NAN for the database's default */
} DatabaseOptions;

void database_options_add(Options *options, DatabaseOptions *database);

/* For the commands that advise on joins. */
void database_options_add_settings(Options *options, DatabaseOptions *database);

Status database_options_resolve(DatabaseOptions *database, Region *region, Error *error);
