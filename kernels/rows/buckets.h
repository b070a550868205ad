/* The memory layout of the join's hash table, which the vector loops read and write.
 * kernels/join/hash_table.h sizes and builds it. */
#pragma once

#include "kernels/base/pool.h"
#include "kernels/rows/key_hash.h"

#include <stdbool.h>
#include <stddef.h>

enum { BUCKET_SLOTS = 4 };

typedef struct {
    _Alignas(64) uint64_t keys[BUCKET_SLOTS];
    uint64_t entries[BUCKET_SLOTS];
} Bucket;

/* An entry is a row's reference, or ENTRY_RUN with the run's start and length. A lookup that finds
 * nothing gives NO_ROW. */
static const uint64_t ENTRY_MATCHED = (uint64_t)1 << 63, ENTRY_RUN = (uint64_t)1 << 62;
enum { RUN_BITS = 31, TABLE_MAX_ROWS = INT32_MAX - 1 };

static inline size_t run_length(uint64_t entry) {
    return entry & INT32_MAX;
}

static inline size_t run_start(uint64_t entry) {
    return entry >> RUN_BITS & INT32_MAX;
}

/* As a bucket's fill: it is full, and a key went on to the next. */
enum { BUCKET_OVERFLOWED = BUCKET_SLOTS + 1 };

typedef struct {
    Bucket *buckets;
    uint8_t *fills;
    uint64_t *runs;
    Pool *pool; /* optional: lends the runs, if a key repeats */
    Picker picker;
    size_t cleared_buckets;
    /* Linear probing wraps around among the buckets whose numbers differ only in these bits. If
     * they are all full the table is jammed, and must not be used. */
    size_t ring_mask;
    bool has_repeats, has_overflows, is_jammed;
} HashTable;

static inline size_t hash_table_next_bucket(const HashTable *table, size_t bucket) {
    size_t next = bucket + 1 == table->picker.count ? 0 : bucket + 1;
    return (bucket & ~table->ring_mask) | (next & table->ring_mask);
}
