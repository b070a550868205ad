/* A join's table for keys that lie close together, as surrogate keys and dictionary codes do. A key
 * is the number of its slot, and the slot has the row's columns, so a probe is one load with no
 * hash and no comparison. */
#pragma once

#include "kernels/base/pool.h"
#include "kernels/rows/vectors.h"

typedef struct {
    Word *slots;
    uint8_t *filled; /* NULL if every slot is */
    uint64_t first_key, key_range;
    size_t width, bytes;
} DenseIndex;

/* A slot gets the words at `offsets` in its row's tuple. False if the keys are too far apart, if
 * the pool has no room to spare, or if a key repeats and `must_be_unique`. */
bool dense_index_build(DenseIndex *index, Pool *pool, const Row *rows, size_t count,
                       const uint16_t *offsets, size_t width, bool must_be_unique);
void dense_index_free(DenseIndex *index, Pool *pool);

/* Gives each key the address of its slot, or NO_ROW, and returns how many have one. */
size_t dense_index_look_up(const DenseIndex *index, const Word *keys, size_t count,
                           uint64_t *slots);
