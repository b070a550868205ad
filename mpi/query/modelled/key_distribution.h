/* Describes a base table that is too large to generate, by the distributions of its columns. */
#pragma once

#include "mpi/predict/modelled/frequencies.h"
#include "mpi/query/base_table.h"

/* Of a table with no more rows than this, every row is looked at. */
enum { FEW_ROWS = 4096 };

typedef struct {
    WordRange range;
    bool is_unique;          /* then it has no frequencies */
    Frequencies frequencies; /* needed only if it is a key, a group or counted as distinct */
} ColumnDistribution;

/* Columns are independent of one another. */
struct KeyDistribution {
    RowMaker *make;
    /* The id of the row with this word in a unique column; 0 if there is none. */
    uint64_t (*find)(const void *context, size_t place, Word word);
    void *context; /* freed with the distribution */
    ColumnDistribution columns[MAX_QUERY_COLUMNS];
};
