/* What a Bloom filter of a modelled table's keys lets through. */
#pragma once

#include "kernels/join/bloom.h"
#include "mpi/predict/modelled/modelled_table.h"

typedef struct {
    Bloom bloom;            /* has words if all its keys could be found; the caller frees them */
    double false_positives; /* the share of absent keys that get through */
    uint64_t seed;
    /* Without words, a pile with more rows gets the likelier fate, and not one that is drawn. */
    uint64_t heavy_rows;
} ModelledFilter;

/* With no words it stops nothing. */
ModelledFilter modelled_filter_of(const Table *table, uint32_t words);

/* Sets `lacking` for the piles of the other table that it stops. `keys` are theirs. */
void modelled_filter_test(const ModelledFilter *filter, const KeyEntry *model, Batch keys,
                          uint64_t *lacking);
