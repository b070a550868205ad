/* The build side of a query's join on one node. It takes vectors as they come, and is probed whole,
 * without partitions. Its rows go into an array if their keys are dense and distinct, and otherwise
 * into a hash table.
 *
 * A row's reference is the address of its words. A lookup gives entries as in buckets.h. */
#pragma once

#include "kernels/base/list.h"
#include "kernels/join/dense_index.h"
#include "kernels/join/hash_table.h"

typedef struct {
    size_t width;       /* the words that a row keeps */
    size_t array_width; /* the first of those, which are all that is read if no key repeats */
    /* The keys that an array would have slots for; 0 to hash them in any case. */
    uint64_t first_key, key_range;
    bool keeps_repeats; /* otherwise one row is enough for a key */

    bool is_marked; /* its matched rows are told from the others, and so it is read again */
} BuildShape;

/* About the most that a table of these rows takes; and what it keeps once it is closed. */
uint64_t build_table_bytes(const BuildShape *shape, uint64_t rows);
uint64_t build_table_kept_bytes(const BuildShape *shape, uint64_t rows);

/* One thread's hashed rows. Tables that are filled in turn and freed together may share these. */
typedef struct {
    _Alignas(64) Slabs keys;
    Slabs words;
    LIST(Extent) extents; /* of the table that is being filled */
    uint64_t hashed_rows, array_rows;
} BuildShare;

/* The caller sets the first four members. */
typedef struct {
    const BuildShape *shape;
    Pool *pool;
    BuildShare *shares;
    int threads;
    DenseIndex array; /* in use if it has slots */
    HashTable hashed;
    Partition rows; /* the hashed ones */
    bool is_far;    /* their words do not fit in the cache */
} BuildTable;

void build_table_open(BuildTable *table);

/* Called by many threads at once. Rows are lost if the pool refuses. */
void build_table_add(BuildTable *table, const uint64_t *keys, Vectors words);

/* Readies the table for lookups. The shares' `keys` are then needed only by build_table_read. */
void build_table_close(BuildTable *table);

/* The shares' slabs are the caller's to give back. */
void build_table_free(BuildTable *table);

static inline bool build_table_has_runs(const BuildTable *table) {
    return table->hashed.has_repeats && table->shape->keeps_repeats;
}

/* Gives each key its entry, and returns how many have one. `entries` has BATCH_SLACK to spare. With
 * `marks`, the table remembers that those keys were matched. */
size_t build_table_look_up(const BuildTable *table, const uint64_t *keys, size_t count, bool marks,
                           uint64_t *entries);

/* Some of a table's rows, and the entries of their keys, with ENTRY_MATCHED if they have been. */
typedef struct {
    Row rows[BATCH_ROWS];
    LINE_ALIGNED uint64_t entries[BATCH_ROOM];
    size_t count;
} BuiltRows;

size_t build_table_batches(const BuildTable *table);
void build_table_read(const BuildTable *table, size_t batch, BuiltRows *read);
