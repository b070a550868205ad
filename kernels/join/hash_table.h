/* The join's hash table. It holds each distinct key once, in buckets of one cache line, so nearly
 * every lookup is one load and one vector comparison. No key value is reserved.
 *
 * A key with one row has that row's reference beside it. A key with more has a run: their
 * references lie together, and a probe copies them out.
 *
 * Buckets are not cleared between the partitions that a thread builds in turn. What is left in them
 * are keys of other partitions, which no row of this one can have. */
#pragma once

#include "kernels/rows/key_hash.h"
#include "kernels/rows/partition.h"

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
    Picker picker;
    size_t cleared_buckets;
    /* A key that overflows stays among the buckets whose numbers differ only in these bits. If they
     * are all full the table is jammed, and must not be used. */
    size_t ring_mask;
    bool has_repeats, has_overflows, is_jammed;
} HashTable;

/* What a row adds to hash_table_bytes at most, and how much of that a probe of unique keys touches.
 * With a third of the slots in use one key in 70 overflows; more would cost more than the space. */
enum {
    TABLE_HOT_ROW_BYTES = 3 * sizeof(Bucket) / BUCKET_SLOTS,
    TABLE_ROW_BYTES = TABLE_HOT_ROW_BYTES + sizeof(uint64_t) + 1,
};

size_t hash_table_buckets(size_t rows);
size_t hash_table_bytes(size_t most_rows);

/* An empty table in `space`, which has hash_table_bytes and starts on a cache line. */
HashTable hash_table_open(void *space, size_t most_rows);

/* Readies the table's fields, but not its buckets, for other keys. */
static inline void hash_table_reset(HashTable *table, Picker picker, size_t ring_mask) {
    table->picker = picker;
    table->ring_mask = ring_mask;
    table->has_repeats = table->has_overflows = table->is_jammed = false;
}

/* Fills the table with one of `partitions` partitions, which it has not held since it was opened.
 * Without `lists_rows` it tells only which keys there are. */
void hash_table_build(HashTable *table, const Partition *rows, uint32_t partitions,
                      bool lists_rows);

/* A table of its own, that gives a key's place in `keys`, from 1. They are distinct. */
HashTable hash_table_of_keys(const uint64_t *keys, size_t count);
void hash_table_free(HashTable *table);

static inline size_t hash_table_next_bucket(const HashTable *table, size_t bucket) {
    size_t next = bucket + 1 == table->picker.count ? 0 : bucket + 1;
    return (bucket & ~table->ring_mask) | (next & table->ring_mask);
}
