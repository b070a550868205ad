/* Looks for columns that are even together, in a sample of rows. */
#pragma once

#include "datasets/profile/key_profile.h"

/* Each row draws a lot, and those with the lowest are kept, so the order of the rows plays no part.
 */
typedef struct {
    uint64_t *rows; /* each is its lot and then the keys of its columns */
    size_t columns, count, capacity;
    unsigned zeros; /* that a kept lot starts with */
} RowSample;

RowSample row_sample_open(size_t columns);

static inline bool row_sample_wants(const RowSample *sample, uint64_t lot) {
    return lot <= UINT64_MAX >> sample->zeros;
}

/* Where the keys of a row with a wanted lot go, or NULL if it is not kept after all. */
uint64_t *row_sample_place(RowSample *sample, uint64_t lot);

/* How many sampled rows repeat an earlier one's value in `column`; but 0 if any two with equal
 * values there differ in `dependent`. */
size_t row_sample_repeats(const RowSample *sample, size_t column, size_t dependent);

enum { MOST_COMBINED = 4, COMBINATIONS = MOST_COMBINED - 1 };

/* Fills `combinations` with the most promising two of `columns`, then three, then four, and returns
 * how many there are. Earlier columns win ties. */
size_t combine_columns(const RowSample *sample, const size_t *columns, size_t count,
                       KeyProfile combinations[COMBINATIONS]);
