/* The buckets are divided into one slice per thread. Each thread reads all the rows and inserts
 * those of its slice, which needs no locks and no memory besides the table. Reading a row is
 * cheap compared with the cache miss of inserting it.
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
enum { RING_BUCKETS = 256, LEAST_SLICE_BUCKETS = 32 * RING_BUCKETS };

/* Gathers the rows of one slice into full batches. */
typedef struct {
    const Partition *source;
    Picker slices;
    uint32_t slice;
    size_t next_batch, count;
    LINE_ALIGNED Row rows[BATCH_ROWS + BATCH_ROOM];
} SliceReader;

/* An empty batch is the end, after which it starts again. */
static Batch read_slice(SliceReader *reader) {
    LINE_ALIGNED Row space[BATCH_ROWS];
    reader->count -= min_u64(reader->count, BATCH_ROWS);
    memcpy(reader->rows, reader->rows + BATCH_ROWS, reader->count * sizeof(Row));
    while (reader->count < BATCH_ROWS && reader->next_batch < reader->source->batches) {
        reader->count +=
            loops->select_pick(partition_read(reader->source, reader->next_batch++, space),
                               reader->slices, reader->slice, reader->rows + reader->count);
        heartbeat();
    }
    reader->next_batch = reader->count ? reader->next_batch : 0;
    return batch_of(reader->rows, min_u64(reader->count, BATCH_ROWS));
}

/* `view` is the thread's own copy of the table's fields. `listed` counts the places in its runs
 * that slices have taken. */
static void build_slice(HashTable *view, SliceReader *reader, bool lists_rows,
                        atomic_size_t *listed) {
    size_t buckets = view->picker.count / reader->slices.count;
    memset(view->buckets + reader->slice * buckets, 0, buckets * sizeof(Bucket));
    memset(view->fills + reader->slice * buckets, 0, buckets);
    size_t rows = 0;
    for (Batch batch; !view->is_jammed && (batch = read_slice(reader)).count; rows += batch.count) {
        loops->insert(view, batch);
    }
    if (lists_rows && view->has_repeats && !view->is_jammed) {
        size_t place = atomic_fetch_add(listed, rows);
        for (Batch batch; (batch = read_slice(reader)).count;) {
            place = loops->fill_runs(view, batch, place);
        }
    }
}

static void build_slices(HashTable *table, const Partition *rows, Picker slices, bool lists_rows) {
    const HashTable empty = *table;
    atomic_size_t listed = 0;
    /* The caller builds the last slice itself, because only its heartbeats reach other ranks. */
    for (uint32_t slice = 0; slice < slices.count; slice++) {
#pragma omp task shared(listed) if (slice + 1 < slices.count)
        {
            HashTable view = empty;
            SliceReader reader = {rows, slices, .slice = slice};
            build_slice(&view, &reader, lists_rows, &listed);
#pragma omp critical(shared_table)
            {
                table->has_repeats |= view.has_repeats;
                table->has_overflows |= view.has_overflows;
                table->is_jammed |= view.is_jammed;
            }
        }
    }
#pragma omp taskwait
}

static size_t slices_for(size_t rows, int threads) {
    return min_u64(hash_table_buckets(rows) / LEAST_SLICE_BUCKETS, (uint64_t)threads);
}

void shared_table_build(HashTable *table, const Partition *rows, uint32_t partitions,
                        bool lists_rows) {
    size_t slices = slices_for(rows->rows, omp_get_num_threads());
    if (slices > 1) {
        size_t buckets = hash_table_buckets(rows->rows);
        buckets -= buckets % (slices * RING_BUCKETS);
        hash_table_reset(table, bucket_picker(partitions, (uint32_t)buckets), RING_BUCKETS - 1);
        build_slices(table, rows, bucket_picker(partitions, (uint32_t)slices), lists_rows);
        table->cleared_buckets = max_u64(table->cleared_buckets, buckets);
    }
    if (table->is_jammed) {
        table->cleared_buckets = 0; /* they hold keys of this very partition */
    }
    if (slices <= 1 || table->is_jammed) {
        hash_table_build(table, rows, partitions, lists_rows);
    }
}

HashTable shared_table_of(void *space, const Partition *rows, bool lists_rows) {
    HashTable table = hash_table_open(space, rows->rows);
#pragma omp parallel if (slices_for(rows->rows, omp_get_max_threads()) > 1)
#pragma omp master
    shared_table_build(&table, rows, 1, lists_rows);
    return table;
}
