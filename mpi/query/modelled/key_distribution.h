/* Describes a base table that is too large to generate, by the distributions of its columns. */
#pragma once

#include "mpi/query/base_table.h"
#include "mpi/query/modelled/frequencies.h"

/* Of a table with no more rows than this, every row is looked at. */
enum { FEW_ROWS = 4096 };

/* Columns are independent of one another. Only those that are keys, groups or counted as
 * distinct need frequencies. */
struct KeyDistribution {
    RowMaker *make;
    void *context; /* freed with the distribution */
    Frequencies frequencies[MAX_QUERY_COLUMNS];
};
