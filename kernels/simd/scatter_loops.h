/* The loops that write rows and tuples to their partitions (scatter.h). */
#pragma once

#include "kernels/rows/tuple.h"
#include "kernels/simd/lanes.h"

/* What a loop is compiled for. It is fastest if all of these are constants. */
typedef struct {
    size_t item_bytes; /* of a Row, or of the tuples that go in their place */
    uint32_t buffer_rows;
    bool prefetches_buffers;
} Staging;

INLINE void ship_stage(Scatter *scatter, uint32_t partition, Staging staging) {
    size_t bytes = staging.buffer_rows * staging.item_bytes;
    size_t end = scatter_take_place(scatter, partition, bytes);
    const char *stage = scatter->buffers + partition * bytes;
    char *page = scatter->pages->arena.base + end;
    if (scatter->shape.fits_cache) {
        for (size_t at = 0; at < bytes; at += LINE_BYTES) {
            memcpy(page + at, stage + at, LINE_BYTES);
        }
    } else {
        for (size_t at = 0; at < bytes; at += LINE_BYTES) {
            stream_line(page + at, stage + at);
        }
    }
}

/* The write-combining buffers do not all fit in L1, so the line that a later row will go to is
 * prefetched, where that pays (prefetch.h). */
enum { BUFFERS_AHEAD = BATCH_SLACK };

INLINE void stage_row(Scatter *scatter, char *buffers, uint32_t *cursors, const uint64_t *picks,
                      const Row *row, Staging staging) {
    if (staging.prefetches_buffers) {
        __builtin_prefetch(buffers + cursors[picks[BUFFERS_AHEAD]] * staging.item_bytes, 1);
    }
    const void *item = row;
    if (staging.item_bytes > sizeof(Row)) {
        item = tuple_at(row->ref);
        tuple_prefetch_following(row->ref);
    }
    uint64_t partition = picks[0];
    uint32_t cursor = cursors[partition];
    memcpy(buffers + cursor * staging.item_bytes, item, staging.item_bytes);
    cursors[partition] = ++cursor;
    if (__builtin_expect((cursor & (staging.buffer_rows - 1)) == 0, 0)) {
        cursors[partition] = cursor - staging.buffer_rows;
        ship_stage(scatter, (uint32_t)partition, staging);
    }
}

INLINE void stage_batch(Scatter *scatter, Batch batch, Staging staging) {
    LINE_ALIGNED uint64_t picks[BATCH_ROOM];
    Picking picking = picking_start(batch, partition_picker(scatter->shape.partitions), 0, picks);
    char *buffers = scatter->buffers;
    uint32_t *cursors = scatter->cursors;
    size_t i = 0;
    for (; i + STEP <= batch.count; i += STEP) {
        picking_hash(picking, i);
        picking_prefetch(picking, i);
#pragma GCC unroll 8
        for (size_t row = i; row < i + STEP; row++) {
            stage_row(scatter, buffers, cursors, picks + row, batch.rows + row, staging);
        }
    }
    for (; i < batch.count; i++) {
        stage_row(scatter, buffers, cursors, picks + i, batch.rows + i, staging);
    }
}

static void scatter(Scatter *scatter, Batch batch) {
    uint32_t buffer_rows = scatter->shape.buffer_rows;
    if (buffer_rows != LONG_BUFFER_ROWS) {
        stage_batch(scatter, batch, (Staging){sizeof(Row), buffer_rows, true});
    } else if (prefetch_goes_to_l1) {
        stage_batch(scatter, batch, (Staging){sizeof(Row), LONG_BUFFER_ROWS, false});
    } else {
        stage_batch(scatter, batch, (Staging){sizeof(Row), LONG_BUFFER_ROWS, true});
    }
}

static void scatter_fixed(Scatter *scatter, Batch batch) {
#define STAGE_FIXED(bytes)                                                                         \
    stage_batch(scatter, batch, (Staging){bytes, scatter->shape.buffer_rows, !prefetch_goes_to_l1})
    WITH_FIXED_BYTES(scatter->shape.fixed_bytes, STAGE_FIXED);
}

/* Prefetches the lines of a tuple, except one that it shares with the previous tuple. */
INLINE void prefetch_span(uint64_t start, size_t bytes) {
    prefetch_stream(tuple_at(start + bytes - 1));
    for (size_t back = LINE_BYTES; back < bytes; back += LINE_BYTES) {
        prefetch_stream(tuple_at(start + bytes - 1 - back));
    }
}

/* Where the next tuple of a group of partitions goes. */
INLINE char *take_tuple_place(Scatter *scatter, size_t *ends, char *base, uint64_t group,
                              size_t bytes) {
    size_t end = ends[group];
    if (__builtin_expect(-end % PAGE_BYTES < bytes, 0)) {
        end = scatter_open_tuple_page(scatter);
    }
    ends[group] = end + bytes;
    prefetch_span((uintptr_t)base + end, bytes);
    return base + end;
}

/* For short tuples, which are not worth a call. The last piece overlaps the one before, so that
 * tuples of three and four words are copied alike. */
INLINE void tuple_copy(char *to, const Tuple *tuple, size_t bytes) {
    enum { PIECE = sizeof(Tuple) };
    const char *from = (const char *)tuple;
    memcpy(to, from, PIECE);
    for (size_t at = PIECE; at + PIECE < bytes; at += PIECE) {
        memcpy(to + at, from + at, PIECE);
        __asm__(""); /* or the compiler makes the loop a call to memcpy */
    }
    memcpy(to + bytes - PIECE, from + bytes - PIECE, PIECE);
}

/* Gives each tuple its place, or NULL if it stays where it is. Returns the bytes to be copied. */
INLINE size_t place_tuples(Scatter *scatter, Batch batch, bool all, char **places) {
    LINE_ALIGNED uint64_t picks[BATCH_ROOM];
    pick_batch(batch, partition_picker(scatter->shape.partitions), picks);
    size_t *ends = scatter->tuple_ends;
    unsigned shift = scatter_tuple_shift(scatter->shape);
    Arena *arena = &scatter->pages->arena;
    char *base = arena->base;
    size_t total = 0;
    for (size_t i = 0; i < batch.count; i++) {
        size_t bytes = tuple_bytes(tuple_at(batch.rows[i].ref));
        if (bytes <= SMALL_TUPLE_BYTES) {
            places[i] = take_tuple_place(scatter, ends, base, picks[i] >> shift, bytes);
        } else {
            places[i] = all ? arena_take_from_end(arena, bytes) : NULL;
        }
        total += places[i] ? bytes : 0;
    }
    return total;
}

/* All destinations are computed and prefetched before the first is written. The next batch's
 * tuples are prefetched on the assumption that they follow these, as stored ones do. */
static size_t scatter_tuples(Scatter *into, Batch batch, bool all) {
    char *places[BATCH_ROWS];
    LINE_ALIGNED Row rows[BATCH_ROWS];
    size_t copied = place_tuples(into, batch, all, places);
    uint64_t span = batch.count ? batch.rows[batch.count - 1].ref - batch.rows[0].ref : 0;
    for (size_t i = 0; i < batch.count; i++) {
        Row row = batch.rows[i];
        size_t bytes = places[i] ? tuple_bytes(tuple_at(row.ref)) : sizeof(Tuple);
        prefetch_span(row.ref + span, bytes);
        if (places[i]) {
            tuple_copy(places[i], tuple_at(row.ref), bytes);
            row.ref = (uintptr_t)places[i];
        }
        rows[i] = row;
    }
    scatter(into, (Batch){rows, batch.count, batch.ahead});
    return copied;
}

static void copy_fixed(const Row *rows, const uint32_t *listed, size_t count, size_t fixed_bytes,
                       char *const *places) {
#define COPY_FIXED(bytes)                                                                          \
    for (size_t at = 0; at < count; at++) {                                                        \
        tuple_prefetch_following(rows[listed[at]].ref);                                            \
        memcpy(places[at], tuple_at(rows[listed[at]].ref), bytes);                                 \
    }
    WITH_FIXED_BYTES(fixed_bytes, COPY_FIXED);
}

static void pack_fixed(Batch batch, size_t fixed_bytes, char *to) {
#define PACK_FIXED(bytes)                                                                          \
    for (size_t i = 0; i < batch.count; i++) {                                                     \
        memcpy(to + i * (bytes), tuple_at(batch.rows[i].ref), bytes);                              \
    }
    WITH_FIXED_BYTES(fixed_bytes, PACK_FIXED);
}
