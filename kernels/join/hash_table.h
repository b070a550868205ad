/* The join's hash table. It holds each distinct key once, in buckets of one cache line, so nearly
 * every lookup is one load and one vector comparison. No key value is reserved.
 *
 * A key with one row has that row's reference beside it. A key with more has a run: their
 * references lie together, and a probe copies them out.
 *
 * Buckets are not cleared between the partitions that a thread builds in turn. What is left in them
 * are keys of other partitions, which no row of this one can have. */
#pragma once

#include "kernels/rows/buckets.h"
#include "kernels/rows/partition.h"

/* The most that a row adds to hash_table_bytes, and how much of that a probe of unique keys
 * touches. That is in a small table, whose load factor is a third: one key in 70 overflows its
 * bucket. A large one takes 16 bytes a row less, and one in 25 does. */
enum {
    TABLE_HOT_ROW_BYTES = 3 * sizeof(Bucket) / BUCKET_SLOTS,
    TABLE_ROW_BYTES = TABLE_HOT_ROW_BYTES + sizeof(uint64_t) + 1,
};

size_t hash_table_buckets(size_t rows);
size_t hash_table_bytes(size_t most_rows);

static inline size_t hash_table_hot_bytes(size_t rows) {
    return hash_table_buckets(rows) * sizeof(Bucket);
}

/* An empty table in `space`, which has hash_table_bytes and starts on a cache line. */
HashTable hash_table_open(void *space, size_t most_rows);

/* The same in a pool, which is asked for the runs only if a key repeats. What the pool refuses is
 * NULL, and the table must not be probed without it. */
HashTable hash_table_borrow(Pool *pool, size_t rows);
void hash_table_give_back(HashTable *table, size_t rows);

/* Once the keys are in: whether there are runs to fill, and room for them. */
bool hash_table_take_runs(HashTable *table, size_t rows);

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
