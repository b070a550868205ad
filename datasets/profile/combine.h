/* Looks for columns that are even together, in a sample of rows. */
#pragma once

#include "datasets/profile/key_profile.h"

/* A reservoir of rows, each as the hashes of its columns. */
typedef struct {
    uint64_t *hashes;
    size_t columns, capacity;
    uint64_t seen;
} RowSample;

RowSample row_sample_open(size_t columns);

/* Where the next row of the table goes, or NULL if it is not kept. */
uint64_t *row_sample_place(RowSample *sample);

enum { MOST_COMBINED = 4, COMBINATIONS = MOST_COMBINED - 1 };

/* Fills `combinations` with the most promising two of `columns`, then three, then four, and returns
 * how many there are. Earlier columns win ties. */
size_t combine_columns(const RowSample *sample, const size_t *columns, size_t count,
                       KeyProfile combinations[COMBINATIONS]);
