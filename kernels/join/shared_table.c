/* The buckets are divided into one slice per thread, which alone writes to it and so needs no
 * locks. The rows reach those threads in rounds. In each, a thread sorts a few batches of its share
 * of the rows by slice, in its cache, and then inserts what all threads have for its own slice. So
 * the work does not grow with the threads, and the table is all the memory needed.
 *
 * A key that overflows must stay in its slice, so linear probing wraps around within a ring of
 * buckets. A ring has room for at least twice its share of the keys. Only adversarial keys can fill
 * one, and then a single thread rebuilds the table. */
#include "kernels/join/shared_table.h"

#include "kernels/base/heartbeat.h"
#include "kernels/base/numbers.h"
#include "kernels/simd/loops.h"

#include <omp.h>
#include <stdatomic.h>
#include <string.h>

/* A slice is whole rings, and long enough that few buckets are left over. */
enum { RING_BUCKETS = 256, LEAST_SLICE_BUCKETS = 32 * RING_BUCKETS, MOST_SLICES = 256 };

enum { ROUND_BATCHES = 48, ROUND_ROWS = ROUND_BATCHES * BATCH_ROWS };

/* One thread's rows of a round. */
typedef struct {
    LINE_ALIGNED Row rows[ROUND_ROWS];
    uint16_t starts[MOST_SLICES + 1];
} SortedRows;

/* What the threads share. */
typedef struct {
    HashTable *table;
    const Partition *rows;
    Picker slices;
    atomic_size_t listed; /* the places in the runs that slices have taken */
    const SortedRows *sorted[MOST_SLICES];
} SharedBuild;

static void sort_by_slice(const SharedBuild *build, size_t first, size_t end, SortedRows *sorted) {
    LINE_ALIGNED Row space[BATCH_ROWS];
    LINE_ALIGNED uint64_t picks[BATCH_ROOM];
    uint8_t slices[ROUND_ROWS];
    uint16_t next[MOST_SLICES] = {0};
    size_t count = 0;
    for (size_t index = first; index < end; index++) {
        Batch batch = partition_read(build->rows, index, space);
        loops->pick(batch, build->slices, picks);
        for (size_t i = 0; i < batch.count; i++) {
            next[slices[count++] = (uint8_t)picks[i]]++;
        }
    }
    sorted->starts[0] = 0;
    for (size_t slice = 0; slice < build->slices.count; slice++) {
        sorted->starts[slice + 1] = sorted->starts[slice] + next[slice];
        next[slice] = sorted->starts[slice];
    }
    count = 0;
    for (size_t index = first; index < end; index++) {
        Batch batch = partition_read(build->rows, index, space);
        for (size_t i = 0; i < batch.count; i++) {
            sorted->rows[next[slices[count++]]++] = batch.rows[i];
        }
    }
}

/* One thread's slice. */
typedef struct {
    HashTable view; /* its own copy of the table's fields */
    size_t rows;
    bool fills_runs; /* in the second pass over the rows */
    size_t listed;
} Slice;

static void add_batch(Slice *slice, Batch batch) {
    if (slice->fills_runs && slice->view.has_repeats) {
        slice->listed = loops->fill_runs(&slice->view, batch, slice->listed);
    } else if (!slice->fills_runs && !slice->view.is_jammed) {
        loops->insert(&slice->view, batch);
        slice->rows += batch.count;
    }
}

/* Gathers full batches, because a table's cache misses overlap only within one. */
static void add_sorted(const SharedBuild *build, size_t number, Slice *slice) {
    LINE_ALIGNED Row rows[BATCH_ROOM];
    size_t count = 0;
    for (size_t thread = 0; thread < build->slices.count; thread++) {
        const SortedRows *sorted = build->sorted[thread];
        for (size_t at = sorted->starts[number]; at < sorted->starts[number + 1];) {
            size_t taken = min_u64(sorted->starts[number + 1] - at, BATCH_ROWS - count);
            memcpy(rows + count, sorted->rows + at, taken * sizeof(Row));
            at += taken;
            count = (count + taken) % BATCH_ROWS;
            if (count == 0) {
                add_batch(slice, batch_of(rows, BATCH_ROWS));
            }
        }
    }
    add_batch(slice, batch_of(rows, count));
}

/* Threads that have no slice only keep step. */
static void pass_over_rows(SharedBuild *build, Slice *slice) {
    size_t thread = (size_t)omp_get_thread_num();
    size_t batches = build->rows->batches;
    size_t parts =
        build->slices.count * divide_up(batches, build->slices.count * (size_t)ROUND_BATCHES);
    size_t rounds = parts / build->slices.count;
    SortedRows sorted;
    for (size_t part = thread * rounds; part < (thread + 1) * rounds; part++) {
        if (slice) {
            sort_by_slice(build, share_start(batches, part, parts),
                          share_start(batches, part + 1, parts), &sorted);
            build->sorted[thread] = &sorted;
        }
#pragma omp barrier
        if (slice) {
            add_sorted(build, thread, slice);
        }
        heartbeat();
#pragma omp barrier
    }
}

static void build_slices(SharedBuild *build, bool lists_rows) {
    size_t thread = (size_t)omp_get_thread_num();
    HashTable *table = build->table;
    Slice own = {.view = *table};
    Slice *slice = thread < build->slices.count ? &own : NULL;
    if (slice) {
        size_t buckets = table->picker.count / build->slices.count;
        memset(table->buckets + thread * buckets, 0, buckets * sizeof(Bucket));
        memset(table->fills + thread * buckets, 0, buckets);
    }
    pass_over_rows(build, slice);
#pragma omp critical(shared_table)
    {
        table->has_repeats |= own.view.has_repeats;
        table->has_overflows |= own.view.has_overflows;
        table->is_jammed |= own.view.is_jammed;
    }
#pragma omp barrier
    bool fills_runs = false;
#pragma omp single copyprivate(fills_runs)
    fills_runs = lists_rows && !table->is_jammed && hash_table_take_runs(table, build->rows->rows);
    if (fills_runs) {
        own.fills_runs = true;
        own.view.runs = table->runs;
        own.listed = atomic_fetch_add(&build->listed, own.rows);
        pass_over_rows(build, slice);
    }
#pragma omp barrier
}

static size_t slices_for(size_t rows, int threads) {
    return min_u64(hash_table_buckets(rows) / LEAST_SLICE_BUCKETS,
                   min_u64((uint64_t)threads, MOST_SLICES));
}

void shared_table_build(HashTable *table, const Partition *rows, uint32_t partitions,
                        bool lists_rows) {
    size_t slices = slices_for(rows->rows, omp_get_num_threads());
    if (slices > 1) {
        SharedBuild own = {table, rows, .slices = bucket_picker(partitions, (uint32_t)slices)};
        SharedBuild *build = &own;
#pragma omp single copyprivate(build)
        {
            size_t buckets = hash_table_buckets(rows->rows);
            buckets -= buckets % (slices * RING_BUCKETS);
            hash_table_reset(table, bucket_picker(partitions, (uint32_t)buckets), RING_BUCKETS - 1);
            table->cleared_buckets = max_u64(table->cleared_buckets, buckets);
        }
        build_slices(build, lists_rows);
    }
#pragma omp master
    if (slices <= 1 || table->is_jammed) {
        /* After a jam, the buckets hold keys of this very partition. */
        table->cleared_buckets = table->is_jammed ? 0 : table->cleared_buckets;
        hash_table_build(table, rows, partitions, lists_rows);
    }
}

HashTable shared_table_of(HashTable table, const Partition *rows, bool lists_rows) {
#pragma omp parallel if (slices_for(rows->rows, omp_get_max_threads()) > 1)
    shared_table_build(&table, rows, 1, lists_rows);
    return table;
}
