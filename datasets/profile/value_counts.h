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
    size_t room; /* the values that fit before the table grows or forgets */
    uint64_t undercount;
    uint8_t *registers; /* NULL while the counts are exact */
} ValueCounts;

ValueCounts value_counts_open(size_t memory);
void value_counts_close(ValueCounts *counts);

void value_counts_make_room(ValueCounts *counts);

/* Into the second cache, which can wait for more lines at once than the first. */
static inline void value_counts_prefetch(const ValueCounts *counts, uint64_t hash) {
    __builtin_prefetch(&counts->slots[hash & counts->mask], 0, 2);
}

static inline ValueCount *value_counts_slot(const ValueCounts *counts, uint64_t hash) {
    size_t at = hash & counts->mask;
    /* One test, so that whether the value is new is no branch. */
    while ((counts->slots[at].hash != hash) & (counts->slots[at].rows != 0)) {
        at = (at + 1) & counts->mask;
    }
    return &counts->slots[at];
}

static inline void value_counts_sketch(uint8_t *registers, uint64_t hash) {
    uint8_t *slot = &registers[hash >> (64 - SKETCH_BITS)];
    uint8_t zeros = (uint8_t)(__builtin_clzll(hash << SKETCH_BITS | 1) + 1);
    *slot = zeros > *slot ? zeros : *slot;
}

/* Returns the value's rows so far. */
static inline uint64_t value_counts_add(ValueCounts *counts, uint64_t hash, uint64_t rows) {
    if (counts->used >= counts->room) {
        value_counts_make_room(counts);
    }
    if (counts->registers) {
        value_counts_sketch(counts->registers, hash);
    }
    ValueCount *slot = value_counts_slot(counts, hash);
    counts->used += slot->rows == 0;
    *slot = (ValueCount){hash, slot->rows + rows};
    return slot->rows;
}

uint64_t value_counts_distinct(const ValueCounts *counts);

static inline bool value_counts_are_exact(const ValueCounts *counts) {
    return counts->registers == NULL;
}
