#include "mpi/plan/sampling/sample.h"

#include "kernels/base/heartbeat.h"
#include "kernels/base/list.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "kernels/base/sketch.h"

#include <stdlib.h>

typedef struct {
    uint64_t stride, salt;
    Draw like; /* the side and node */
} ShardSampler;

static uint64_t drawn_place(const ShardSampler *sampler, uint64_t run) {
    return sample_place(sampler->salt, sampler->stride, run);
}

static void add_draw(Sample *sample, const ShardSampler *sampler, uint64_t key, uint64_t hits) {
    sample->draws[sample->count++] =
        (Draw){key, (uint32_t)hits, sampler->like.node, sampler->like.side};
}

static void draw_rows(Sample *sample, const ShardSampler *sampler, const Rows *rows) {
    enum { RUNS_AHEAD = 32 };
    uint64_t runs = divide_up(rows->count, sampler->stride);
    sample->draws =
        memory_grow(sample->draws, &sample->capacity, sample->count + runs, sizeof(Draw));
    for (uint64_t run = 0; run < runs; run++) {
        uint64_t later = drawn_place(sampler, run + RUNS_AHEAD);
        __builtin_prefetch(&rows->rows[min_u64(later, rows->count - 1)]);
        uint64_t place = drawn_place(sampler, run);
        if (place < rows->count) {
            add_draw(sample, sampler, rows->rows[place].key, 1);
        }
    }
}

typedef LIST(Row) DrawnRows;

static void keep_drawn(void *context, Batch batch) {
    DrawnRows *drawn = context;
#pragma omp critical(drawn)
    for (size_t i = 0; i < batch.count; i++) {
        LIST_ADD(drawn, batch.rows[i]);
    }
}

static uint64_t hash_of_row(Row row) {
    return hash_mix(hash_mix(row.ref) + row.key);
}

/* Orders the rows by a hash, which takes the place of their ids. Hashes are uniform, so a counting
 * sort by their high bits leaves little for an insertion sort to do. The caller frees the result.
 */
static Row *sort_by_hash(const DrawnRows *drawn) {
    uint32_t buckets = (uint32_t)min_u64(drawn->count, INT32_MAX);
    size_t *starts = memory_new(buckets + 1, sizeof *starts);
    Row *sorted = memory_new(drawn->count, sizeof *sorted);
    for (size_t i = 0; i < drawn->count; i++) {
        starts[hash_pick(hash_of_row(drawn->items[i]), buckets) + 1]++;
    }
    for (size_t bucket = 0; bucket < buckets; bucket++) {
        starts[bucket + 1] += starts[bucket];
    }
    for (size_t i = 0; i < drawn->count; i++) {
        Row row = {drawn->items[i].key, hash_of_row(drawn->items[i])};
        size_t at = starts[hash_pick(row.ref, buckets)]++;
        for (; at && sorted[at - 1].ref > row.ref; at--) {
            sorted[at] = sorted[at - 1];
        }
        sorted[at] = row;
    }
    free(starts);
    return sorted;
}

/* The rows are sorted, so that the sample does not depend on which thread was quicker. */
static void draw_streamed(Sample *sample, const ShardSampler *sampler, const TableStream *stream,
                          uint32_t shard, uint64_t seed) {
    DrawnRows drawn = {0};
    stream->sample(stream, shard, max_u64(sampler->stride, stream->least_stride),
                   hash_seeded(seed, sampler->like.side), (RowConsumer){keep_drawn, &drawn});
    Row *sorted = sort_by_hash(&drawn);
    sample->draws =
        memory_grow(sample->draws, &sample->capacity, sample->count + drawn.count, sizeof(Draw));
    for (size_t i = 0; i < drawn.count; i++) {
        add_draw(sample, sampler, sorted[i].key, 1);
    }
    free(sorted);
    free(drawn.items);
}

/* Samples a modelled table at the same positions as draw_rows. */
static void draw_modelled(Sample *sample, const ShardSampler *sampler, const Table *table) {
    uint32_t shard = sampler->like.node;
    uint64_t rows = table->shards[shard].keyed.count;
    uint64_t runs = rows / sampler->stride;
    runs += drawn_place(sampler, runs) < rows;
    sample->draws =
        memory_grow(sample->draws, &sample->capacity, sample->count + runs, sizeof(Draw));
#pragma omp parallel for if (runs > 1024)
    for (uint64_t run = 0; run < runs; run++) {
        sample->draws[sample->count + run] =
            (Draw){table->model->key_at(table, shard, drawn_place(sampler, run)), 1,
                   sampler->like.node, sampler->like.side};
    }
    sample->count += runs;
}

/* Replaces the draws from `first` on with the lower bounds that a SpaceSaving sketch of them
 * gives. */
static void sketch_draws(Sample *sample, const ShardSampler *sampler, size_t first,
                         uint32_t counters) {
    Sketch sketch = sketch_open((uint32_t)min_u64(counters, sample->count - first));
    for (size_t i = first; i < sample->count; i++) {
        sketch_add(&sketch, sample->draws[i].key);
    }
    sample->count = first;
    for (size_t i = 0; i < sketch.used; i++) {
        const SketchCounter *counter = &sketch.counters[i];
        add_draw(sample, sampler, counter->key, counter->count - counter->inherited);
    }
    sketch_close(&sketch);
}

/* Pre-aggregates the draws from `first` on through a small cache of keys, so that a hot key does
 * not flood the rank that counts it. */
static void merge_draws(Sample *sample, size_t first) {
    enum { CACHE_SLOTS = 512 };
    size_t recent[CACHE_SLOTS] = {0}; /* places, from 1 */
    size_t kept = first;
    for (size_t i = first; i < sample->count; i++) {
        Draw draw = sample->draws[i];
        size_t *slot = &recent[hash_mix(draw.key) % CACHE_SLOTS];
        if (*slot && sample->draws[*slot - 1].key == draw.key) {
            sample->draws[*slot - 1].hits += draw.hits;
        } else {
            sample->draws[kept++] = draw;
            *slot = kept;
        }
    }
    sample->count = kept;
}

void sample_draw(Sample *sample, const Table *table, Side side, uint64_t stride, uint64_t seed,
                 uint32_t sketch_counters) {
    for (uint32_t shard = 0; shard < table_counted_shards(table); shard++) {
        uint32_t node = table->first_node + shard;
        ShardSampler sampler = {stride,
                                sample_salt(seed, table, shard, side),
                                {.node = (uint16_t)node, .side = (uint16_t)side}};
        const Rows *rows = &table->shards[shard].keyed;
        size_t first = sample->count;
        if (table->model) {
            draw_modelled(sample, &sampler, table);
        } else if (table->stream) {
            draw_streamed(sample, &sampler, table->stream, shard, seed);
        } else {
            draw_rows(sample, &sampler, rows);
        }
        if (sketch_counters) {
            sketch_draws(sample, &sampler, first, sketch_counters);
        } else {
            merge_draws(sample, first);
        }
    }
}

/* Samples one row from each of a batch of runs of `stride` rows. */
static Batch draw_batch(const Rows *rows, uint64_t stride, uint64_t salt, size_t index,
                        Row *space) {
    size_t count = 0;
    for (uint64_t run = index * BATCH_ROWS; run < (index + 1) * BATCH_ROWS; run++) {
        space[count].ref = sample_place(salt, stride, run);
        count += space[count].ref < rows->count;
    }
    /* A loop that only loads keeps many cache misses in flight. */
    for (size_t i = 0; i < count; i++) {
        space[i] = rows->rows[space[i].ref];
    }
    return batch_of(space, count);
}

void sample_scan(const Table *table, Side side, uint64_t stride, uint64_t seed,
                 RowConsumer consumer) {
    for (uint32_t shard = 0; table->stream && shard < table_counted_shards(table); shard++) {
        table->stream->sample(table->stream, shard, stride, hash_mix(hash_seeded(seed, side)),
                              consumer);
    }
#pragma omp parallel if (!table->stream)
    for (uint32_t shard = 0; !table->stream && shard < table_counted_shards(table); shard++) {
        const Rows *rows = &table->shards[shard].keyed;
        Partition all = rows_in_batches(rows);
        uint64_t salt = hash_mix(sample_salt(seed, table, shard, side));
#pragma omp for nowait
        for (size_t index = 0; index < divide_up(all.batches, stride); index++) {
            LINE_ALIGNED Row drawn[BATCH_ROOM];
            consumer.take(consumer.context, stride > 1
                                                ? draw_batch(rows, stride, salt, index, drawn)
                                                : partition_batch(&all, index));
            heartbeat();
        }
    }
}
