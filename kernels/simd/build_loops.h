/* The loops that fill a HashTable. */
#pragma once

#include "kernels/base/numbers.h"
#include "kernels/simd/probe_loops.h"
#include "kernels/simd/row_loops.h"

/* As a run's start: its rows have been counted, and it has no place yet. */
static const uint64_t RUN_UNPLACED = ENTRY_RUN | (uint64_t)INT32_MAX << RUN_BITS;

INLINE uint64_t with_one_more_row(uint64_t entry) {
    /* A single row's reference is below any run. */
    return max_u64(entry, RUN_UNPLACED + 1) + 1;
}

/* For a key that comes again, or whose bucket is full. */
static __attribute__((noinline)) void insert_slowly(HashTable *table, size_t at, Row row) {
    size_t home = at;
    do {
        Bucket *bucket = &table->buckets[at];
        unsigned fill = table->fills[at];
        unsigned matches = bucket_matches(bucket, row.key) & ((1U << fill) - 1);
        if (matches) {
            uint64_t *entry = &bucket->entries[__builtin_ctz(matches)];
            *entry = with_one_more_row(*entry);
            table->has_repeats = true;
            return;
        }
        table->fills[at] = (uint8_t)(fill < BUCKET_SLOTS ? fill + 1 : BUCKET_OVERFLOWED);
        if (fill < BUCKET_SLOTS) {
            bucket->keys[fill] = row.key;
            bucket->entries[fill] = row.ref;
            return;
        }
        table->has_overflows = true;
        at = hash_table_next_bucket(table, at);
    } while (at != home);
    table->is_jammed = true;
}

INLINE void insert_row(HashTable *table, Bucket *buckets, uint8_t *fills, const uint64_t *offsets,
                       const Row *row) {
    Bucket *bucket = bucket_at(buckets, *offsets);
    size_t at = *offsets >> BUCKET_SHIFT;
    size_t fill = fills[at];
    if (__builtin_expect(fill >= BUCKET_SLOTS, 0) ||
        __builtin_expect(bucket_matches(bucket, row->key), 0)) {
        insert_slowly(table, at, *row);
        return;
    }
    Row copy = *row;
    bucket->keys[fill] = copy.key;
    bucket->entries[fill] = copy.ref;
    fills[at] = (uint8_t)(fill + 1);
}

static void insert_all(HashTable *table, Batch batch) {
    LINE_ALIGNED uint64_t offsets[BATCH_ROOM];
    Fetching fetching = fetching_for(table);
    Picking picking = start_to_buckets(table, batch, fetching, offsets);
    Bucket *buckets = table->buckets;
    uint8_t *fills = table->fills;
    size_t i = 0;
    for (; i + STEP <= batch.count; i += STEP) {
        step_to_buckets(picking, fetching, buckets, i);
#pragma GCC unroll 8
        for (size_t row = 0; row < STEP; row++) {
            insert_row(table, buckets, fills, offsets + i + row, batch.rows + i + row);
        }
    }
    for (; i < batch.count; i++) {
        insert_row(table, buckets, fills, offsets + i, batch.rows + i);
    }
}

/* Once keys are known to repeat, a branch on whether one is new would be mispredicted. So a
 * lookup first separates the known keys from the new. */
static void insert(HashTable *table, Batch batch) {
    if (!table->has_repeats) {
        insert_all(table, batch);
        return;
    }
    LINE_ALIGNED uint64_t offsets[BATCH_ROOM];
    LINE_ALIGNED uint64_t entries[BATCH_ROOM];
    LINE_ALIGNED uint64_t known[BATCH_ROOM];
    uint64_t *places[BATCH_ROWS];
    find_entries(table, batch, offsets, entries);
    size_t count = list_unmarked(entries, batch.count, known);
    locate_entries(table, batch, offsets, known, count, places);
    for (size_t at = 0; at < count; at++) {
        *places[at] = with_one_more_row(*places[at]);
    }
    LINE_ALIGNED Row fresh[BATCH_ROOM];
    insert_all(table, batch_of(fresh, select_rows(batch, entries, UINT64_MAX, false, fresh)));
}

static size_t fill_runs(HashTable *table, Batch batch, size_t listed) {
    LINE_ALIGNED uint64_t offsets[BATCH_ROOM];
    LINE_ALIGNED uint64_t entries[BATCH_ROOM];
    LINE_ALIGNED uint64_t repeated[BATCH_ROOM];
    uint64_t *places[BATCH_ROWS];
    find_entries(table, batch, offsets, entries);
    size_t count = list_runs(entries, batch.count, repeated);
    locate_entries(table, batch, offsets, repeated, count, places);
    for (size_t at = 0; at < count; at++) {
        /* The first of a key's rows takes room for all, and the length starts again from zero. */
        uint64_t entry = *places[at];
        uint64_t is_first = -(uint64_t)(entry >= RUN_UNPLACED);
        entries[at] = ((ENTRY_RUN | listed << RUN_BITS) & is_first) | (entry & ~is_first);
        listed += run_length(entry) & is_first;
        *places[at] = entries[at] + 1;
    }
    for (size_t at = 0; at < count; at++) {
        table->runs[run_start(entries[at]) + run_length(entries[at])] =
            batch.rows[repeated[at]].ref;
    }
    return listed;
}
