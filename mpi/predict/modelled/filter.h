/* Which rows pass a Bloom filter of a modelled table's keys. */
#pragma once

#include "kernels/join/bloom.h"
#include "mpi/predict/modelled/modelled_table.h"

typedef struct {
    Bloom bloom;            /* the real filter, if all keys are known; the caller frees its words */
    double false_positives; /* the fraction of absent keys that pass */
    uint64_t seed;
    /* Without the real filter, a key with more rows than this is taken to pass if that is the
     * more probable outcome. Lighter keys pass at random. */
    uint64_t heavy_rows;
} ModelledFilter;

/* A filter of zero words passes everything. */
ModelledFilter modelled_filter_of(const Table *table, uint32_t words);

/* Sets `lacking` for those of the other table's key entries that the filter rejects. `keys` has
 * their keys. */
void modelled_filter_test(const ModelledFilter *filter, const KeyEntry *model, Batch keys,
                          uint64_t *lacking);
