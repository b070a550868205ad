/* Counts the rows of each value, known by a 64-bit hash, in bounded memory.
 *
 * Counts are exact while the values fit. Past that, the rarest are forgotten from time to time, so
 * a common value's count may fall short by up to `undercount`, and the number of distinct values
 * comes from a HyperLogLog sketch, good to about 1%. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t hash, rows; /* no rows: a free slot */
} ValueCount;

enum { SKETCH_BITS = 14 };

typedef struct {
    ValueCount *slots;
    size_t mask, used, most_slots;
    uint64_t undercount;
    uint8_t *registers; /* NULL while the counts are exact */
} ValueCounts;

ValueCounts value_counts_open(size_t memory);
void value_counts_close(ValueCounts *counts);

/* Returns the value's rows so far. */
uint64_t value_counts_add(ValueCounts *counts, uint64_t hash, uint64_t rows);

uint64_t value_counts_distinct(const ValueCounts *counts);

static inline bool value_counts_are_exact(const ValueCounts *counts) {
    return counts->registers == NULL;
}
