/* The options that put a database's statistics in place of rows, for `inspect` and `predict`. */
#pragma once

#include "datasets/statistics/catalog.h"
#include "harness/options/options.h"

/* Starts zeroed. Free `rows.items`. */
typedef struct {
    const char *path;
    Names rows;
} StatisticsOptions;

void statistics_options_add(Options *options, StatisticsOptions *statistics);

/* Gives the catalog's tables the sizes that --rows names. */
Status statistics_options_apply(const StatisticsOptions *statistics, Catalog *catalog,
                                Error *error);
