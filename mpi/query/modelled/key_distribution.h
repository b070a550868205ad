/* A base table that is too large to make, told by how its rows would be made. */
#pragma once

#include "mpi/query/base_table.h"
#include "mpi/query/modelled/frequencies.h"

/* Of a table with no more rows than this, every row is looked at. */
enum { FEW_ROWS = 4096 };

/* Columns are independent of one another. Only those that are keys, groups or counted as distinct
 * need a mix. */
struct KeyDistribution {
    RowMaker *make;
    void *context; /* freed with the law */
    Frequencies frequencies[MAX_QUERY_COLUMNS];
};
