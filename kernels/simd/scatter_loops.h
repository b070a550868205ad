/* The loops that write rows and tuples to their partitions (scatter.h). */
#pragma once

#include "kernels/rows/tuple.h"
#include "kernels/simd/lanes.h"

INLINE void ship_stage(Scatter *scatter, uint32_t partition, uint32_t buffer_rows) {
    size_t end = scatter->ends[partition];
    end = end % PAGE_ROWS ? end : scatter_open_page(scatter, partition);
    scatter->ends[partition] = end + buffer_rows;
    const Row *stage = scatter->buffers + (size_t)partition * buffer_rows;
    Row *page = page_arena_rows(scatter->pages) + end;
    if (scatter->shape.fits_cache) {
        for (size_t row = 0; row < buffer_rows; row += ROWS_PER_LINE) {
            memcpy(page + row, stage + row, LINE_BYTES);
        }
    } else {
        for (size_t row = 0; row < buffer_rows; row += ROWS_PER_LINE) {
            stream_line(page + row, stage + row);
        }
    }
}

/* The write-combining buffers do not all fit in L1, so the line that a later row will go to is
 * prefetched, where that pays (prefetch.h). */
enum { BUFFERS_AHEAD = BATCH_SLACK };

INLINE void stage_row(Scatter *scatter, char *buffers, uint32_t *cursors, const uint64_t *picks,
                      const Row *row, uint32_t buffer_rows, bool prefetches) {
    uint32_t stage_bytes = buffer_rows * (uint32_t)sizeof(Row);
    if (prefetches) {
        __builtin_prefetch(buffers + cursors[picks[BUFFERS_AHEAD]], 1);
    }
    uint64_t partition = picks[0];
    uint32_t cursor = cursors[partition];
    *(Row *)(buffers + cursor) = *row;
    cursors[partition] = cursor += (uint32_t)sizeof(Row);
    if (__builtin_expect(cursor % stage_bytes == 0, 0)) {
        cursors[partition] = cursor - stage_bytes;
        ship_stage(scatter, (uint32_t)partition, buffer_rows);
    }
}

INLINE void buffer_rows(Scatter *scatter, Batch batch, uint32_t buffer_rows, bool prefetches) {
    LINE_ALIGNED uint64_t picks[BATCH_ROOM];
    Picking picking = picking_start(batch, partition_picker(scatter->shape.partitions), 0, picks);
    char *buffers = (char *)scatter->buffers;
    uint32_t *cursors = scatter->cursors;
    size_t i = 0;
    for (; i + STEP <= batch.count; i += STEP) {
        picking_hash(picking, i);
        picking_prefetch(picking, i);
#pragma GCC unroll 8
        for (size_t row = 0; row < STEP; row++) {
            stage_row(scatter, buffers, cursors, picks + i + row, batch.rows + i + row, buffer_rows,
                      prefetches);
        }
    }
    for (; i < batch.count; i++) {
        stage_row(scatter, buffers, cursors, picks + i, batch.rows + i, buffer_rows, prefetches);
    }
}

/* With a constant length, a buffer is flushed without a loop. */
static void scatter(Scatter *scatter, Batch batch) {
    if (scatter->shape.buffer_rows == LONG_BUFFER_ROWS && prefetch_goes_to_l1) {
        buffer_rows(scatter, batch, LONG_BUFFER_ROWS, false);
    } else if (scatter->shape.buffer_rows == LONG_BUFFER_ROWS) {
        buffer_rows(scatter, batch, LONG_BUFFER_ROWS, true);
    } else if (scatter->shape.buffer_rows == LONG_BUFFER_ROWS / 2) {
        buffer_rows(scatter, batch, LONG_BUFFER_ROWS / 2, true);
    } else {
        buffer_rows(scatter, batch, LONG_BUFFER_ROWS / 4, true);
    }
}

/* Prefetches the lines of a tuple, except one that it shares with the previous tuple. */
INLINE void prefetch_span(uint64_t start, size_t bytes) {
    prefetch_stream(tuple_at(start + bytes - 1));
    for (size_t back = LINE_BYTES; back < bytes; back += LINE_BYTES) {
        prefetch_stream(tuple_at(start + bytes - 1 - back));
    }
}

/* Where a partition's next tuple goes. */
INLINE char *take_tuple_place(Scatter *scatter, size_t *ends, char *base, uint64_t partition,
                              size_t bytes) {
    size_t end = ends[partition];
    if (__builtin_expect(-end % PAGE_BYTES < bytes, 0)) {
        end = scatter_open_tuple_page(scatter);
    }
    ends[partition] = end + bytes;
    prefetch_span((uintptr_t)base + end, bytes);
    return base + end;
}

/* The last piece overlaps the one before, so that tuples of three and four words are copied alike.
 */
INLINE void copy_tuple(char *to, const char *from, size_t bytes) {
    enum { PIECE = sizeof(Tuple) };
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
    Arena *arena = &scatter->pages->arena;
    char *base = arena->base;
    size_t total = 0;
    for (size_t i = 0; i < batch.count; i++) {
        size_t bytes = tuple_bytes(tuple_at(batch.rows[i].ref));
        if (bytes <= SMALL_TUPLE_BYTES) {
            places[i] = take_tuple_place(scatter, ends, base, picks[i], bytes);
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
            copy_tuple(places[i], (const char *)tuple_at(row.ref), bytes);
            row.ref = (uintptr_t)places[i];
        }
        rows[i] = row;
    }
    scatter(into, (Batch){rows, batch.count, batch.ahead});
    return copied;
}
