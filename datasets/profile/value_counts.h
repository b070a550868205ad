/* Counts the rows of each value, known by its key, in bounded memory.
 *
 * Counts are exact while the values fit. Past that, the rarest are forgotten from time to time, so
 * a common value's count may fall short by up to `undercount`, and the number of distinct values
 * comes from a HyperLogLog sketch, good to about 1%. */
#pragma once

#include "kernels/base/hash.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t key, rows; /* no rows: a free slot */
} ValueCount;

enum { SKETCH_BITS = 14, FAIR_STEPS = 6, MOST_EXCESS_STEPS = 4096 };

/* At first a key's low bits are its slot. A text's key is a hash already, and ids that count up
 * then never collide and seldom miss the cache. Keys that do crowd together are scrambled from then
 * on. */
typedef struct {
    ValueCount *slots;
    size_t mask, used, most_slots;
    size_t room; /* the values that fit before value_counts_with_room is due */
    bool scrambles;
    size_t excess_steps; /* of late searches that took any, beyond FAIR_STEPS each */
    uint64_t undercount;
    uint8_t *registers; /* NULL while the counts are exact */
} ValueCounts;

ValueCounts value_counts_open(size_t memory);
void value_counts_close(ValueCounts *counts);

/* By value, so that a caller's copy of the counts can stay in registers. */
ValueCounts value_counts_with_room(ValueCounts counts);

static inline size_t value_counts_home(const ValueCounts *counts, uint64_t key) {
    return (counts->scrambles ? hash_mix(key) : key) & counts->mask;
}

/* Into the second cache, which can wait for more lines at once than the first. */
static inline void value_counts_prefetch(const ValueCounts *counts, uint64_t key) {
    __builtin_prefetch(&counts->slots[value_counts_home(counts, key)], 0, 2);
}

static inline ValueCount *value_counts_slot(ValueCounts *counts, uint64_t key) {
    size_t at = value_counts_home(counts, key);
    size_t steps = 0;
    /* One test, so that whether the value is new is no branch. */
    for (; (counts->slots[at].key != key) & (counts->slots[at].rows != 0); steps++) {
        at = (at + 1) & counts->mask;
    }
    if (steps) {
        counts->excess_steps = counts->excess_steps + steps > FAIR_STEPS
                                   ? counts->excess_steps + steps - FAIR_STEPS
                                   : 0;
        counts->room =
            counts->excess_steps > MOST_EXCESS_STEPS && !counts->scrambles ? 0 : counts->room;
    }
    return &counts->slots[at];
}

static inline void value_counts_sketch(uint8_t *registers, uint64_t key) {
    uint64_t hash = hash_mix(key);
    uint8_t *slot = &registers[hash >> (64 - SKETCH_BITS)];
    uint8_t zeros = (uint8_t)(__builtin_clzll(hash << SKETCH_BITS | 1) + 1);
    *slot = zeros > *slot ? zeros : *slot;
}

/* Returns the value's rows so far. */
static inline uint64_t value_counts_add(ValueCounts *counts, uint64_t key, uint64_t rows) {
    if (counts->used >= counts->room) {
        *counts = value_counts_with_room(*counts);
    }
    if (counts->registers) {
        value_counts_sketch(counts->registers, key);
    }
    ValueCount *slot = value_counts_slot(counts, key);
    counts->used += slot->rows == 0;
    *slot = (ValueCount){key, slot->rows + rows};
    return slot->rows;
}

uint64_t value_counts_distinct(const ValueCounts *counts);

static inline bool value_counts_are_exact(const ValueCounts *counts) {
    return counts->registers == NULL;
}
