/* Describes two tables by the row counts of their keys alone, which is enough to predict their
 * join at any size. */
#pragma once

#include "mpi/predict/modelled/frequencies.h"
#include "mpi/predict/modelled/modelled_table.h"
#include "mpi/relation/table.h"

/* A key that one side lists is in no class of the other, which lists it too, with any share.
 * Classes of the same number have the same keys. */
typedef struct {
    const Frequencies *keys;
    double rows; /* that the shares are of */
    uint64_t null_rows;
    uint32_t row_bytes; /* with the key and the id; anything up to 16 is a narrow row */
    Storage storage;    /* any rule but by key or replicated spreads a key's rows at random */
} JoinHistogramSide;

typedef struct {
    JoinHistogramSide sides[SIDES];
    const PlacementFunction *placement; /* of a side stored by key; NULL for our own */
} JoinHistogram;

/* Makes modelled tables, which strategy_plan and predict_work accept like any others. They keep
 * no pointer into the histogram. A class of only a few keys is expanded into synthetic keys,
 * since each of them may be hot. */
void join_histogram_tables(const JoinHistogram *histogram, uint32_t nodes, uint64_t seed,
                           Table tables[SIDES]);

/* The same for modelled tables that the caller has opened. It reads only the keys and the rows. */
void join_histogram_fill(const JoinHistogram *histogram, uint64_t seed, Table tables[SIDES]);

/* weighted.c: makes modelled tables from loaded ones, in which each line of a histogram file is one
 * row with a weight. */

/* Replaces both tables. One of them may have plain rows. `unlisted` is the rows that each has
 * besides, whose keys are rarer than those in its histogram. */
void weighted_tables_model(Table tables[SIDES], const uint64_t unlisted[SIDES], uint64_t seed);
