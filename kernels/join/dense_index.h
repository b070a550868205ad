/* The table of an array join, for keys that lie close together, as surrogate keys and dictionary
 * codes do. A key is the number of its slot, and the slot has the row's words, so a probe is one
 * load with no hash and no comparison. A slot holds one row. */
#pragma once

#include "kernels/base/pool.h"
#include "kernels/rows/vectors.h"

/* The caller sets the first four members. */
typedef struct {
    uint64_t first_key, key_range;
    size_t width;      /* of a slot, in words */
    size_t cold_width; /* of a row's further words, which no probe reads */
    Word *slots, *cold;
    uint64_t *filled, *matched; /* a bit for each slot */
    bool is_full;               /* the caller may set it if no slot is empty */
} DenseIndex;

/* What its slots take without the cold words. */
size_t dense_index_bytes(uint64_t key_range, size_t width);

/* False if the pool has no room. */
bool dense_index_open(DenseIndex *index, Pool *pool);

/* Frees the cold words, and then the rest. Both accept an index that is not open. */
void dense_index_drop_cold(DenseIndex *index, Pool *pool);
void dense_index_free(DenseIndex *index, Pool *pool);

/* Adds rows whose keys are in the range. Lists those whose slot was taken, and returns how many.
 * Threads may add at the same time. */
size_t dense_index_add(const DenseIndex *index, const uint64_t *keys, Vectors words,
                       uint32_t *repeated);

/* Gives each key the address of its slot, or NO_ROW, and returns how many have one. With `marks`,
 * those slots become matched. */
size_t dense_index_look_up(const DenseIndex *index, const uint64_t *keys, size_t count, bool marks,
                           uint64_t *addresses);
