/* The loops that write rows and tuples to their partitions (scatter.h). */
#pragma once

#include "kernels/base/numbers.h"
#include "kernels/rows/tuple.h"
#include "kernels/simd/lanes.h"

INLINE void stream_lines(void *to, const void *from, size_t bytes) {
    for (size_t done = 0; done < bytes; done += LINE_BYTES) {
        stream_line((char *)to + done, (const char *)from + done);
    }
}

/* May write up to a vector more. */
INLINE void copy_words(void *to, const void *from, size_t bytes) {
    size_t count = bytes / sizeof(uint64_t);
    size_t done = 0;
    for (; done + LANES <= count; done += LANES) {
        lanes_store((uint64_t *)to + done, lanes_load((const uint64_t *)from + done));
        __asm__(""); /* or the compiler makes the loop a call to memcpy */
    }
    if (done < count) {
        lanes_store((uint64_t *)to + done, load_first((const uint64_t *)from + done, count - done));
    }
}

INLINE void ship_stage(Scatter *scatter, uint32_t partition, uint32_t stage_rows) {
    size_t end = scatter->ends[partition];
    end = end % PACKET_ROWS ? end : scatter_open_packet(scatter, partition);
    scatter->ends[partition] = end + stage_rows;
    const Row *stage = scatter->stages + (size_t)partition * stage_rows;
    if (scatter->shape.fits_cache) {
        copy_words(depot_rows(scatter->depot) + end, stage, stage_rows * sizeof(Row));
    } else {
        stream_lines(depot_rows(scatter->depot) + end, stage, stage_rows * sizeof(Row));
    }
}

/* The stages are too many for L1, so the line that a later row will land in is fetched early. */
enum { STAGES_AHEAD = BATCH_SLACK };

INLINE void pick_partitions(const Scatter *scatter, Batch batch, uint64_t *picks) {
    pick_shifted(batch, partition_picker(scatter->shape.partitions), 0, picks);
    memset(picks + batch.count, 0, STAGES_AHEAD * sizeof *picks);
}

INLINE void stage_row(Scatter *scatter, char *stages, uint32_t *cursors, const uint64_t *picks,
                      const Row *row, uint32_t stage_rows) {
    uint32_t stage_bytes = stage_rows * (uint32_t)sizeof(Row);
    __builtin_prefetch(stages + cursors[picks[STAGES_AHEAD]], 1);
    uint64_t partition = picks[0];
    uint32_t cursor = cursors[partition];
    *(Row *)(stages + cursor) = *row;
    cursors[partition] = cursor += (uint32_t)sizeof(Row);
    if (__builtin_expect(cursor % stage_bytes == 0, 0)) {
        cursors[partition] = cursor - stage_bytes;
        ship_stage(scatter, (uint32_t)partition, stage_rows);
    }
}

INLINE void stage_rows(Scatter *scatter, Batch batch, uint32_t stage_rows) {
    LINE_ALIGNED uint64_t picks[BATCH_ROOM];
    Picking picking = picking_start(batch, partition_picker(scatter->shape.partitions), 0, picks);
    char *stages = (char *)scatter->stages;
    uint32_t *cursors = scatter->cursors;
    size_t i = 0;
    for (; i + STEP <= batch.count; i += STEP) {
        picking_step(picking, i);
#pragma GCC unroll 8
        for (size_t row = 0; row < STEP; row++) {
            stage_row(scatter, stages, cursors, picks + i + row, batch.rows + i + row, stage_rows);
        }
    }
    for (; i < batch.count; i++) {
        stage_row(scatter, stages, cursors, picks + i, batch.rows + i, stage_rows);
    }
}

/* With a constant length, a stage is shipped without a loop. */
static void scatter(Scatter *scatter, Batch batch) {
    if (scatter->shape.stage_rows == LONG_STAGE_ROWS) {
        stage_rows(scatter, batch, LONG_STAGE_ROWS);
    } else if (scatter->shape.stage_rows == LONG_STAGE_ROWS / 2) {
        stage_rows(scatter, batch, LONG_STAGE_ROWS / 2);
    } else {
        stage_rows(scatter, batch, LONG_STAGE_ROWS / 4);
    }
}

/* Returns where the tuple will be once its stage has been shipped. */
INLINE const char *stage_tuple(Scatter *scatter, uint32_t partition, const char *tuple,
                               size_t bytes, size_t stage_bytes) {
    size_t end = scatter->tuple_ends[partition];
    if (__builtin_expect(-end % PACKET_BYTES < bytes, 0)) {
        end = scatter_open_tuple_packet(scatter, partition);
    }
    scatter->tuple_ends[partition] = end + bytes;
    char *place = scatter->depot->arena.base + end;
    char *stage = scatter_tuple_stage(scatter, partition, stage_bytes);
    size_t staged = end % stage_bytes;
    if (staged + bytes < stage_bytes) {
        copy_words(stage + staged, tuple, bytes);
        return place;
    }
    size_t done = -staged % stage_bytes;
    if (staged) {
        copy_words(stage + staged, tuple, done);
        stream_lines(place - staged, stage, stage_bytes);
    }
    size_t whole = (bytes - done) / stage_bytes * stage_bytes;
    stream_lines(place + done, tuple + done, whole);
    copy_words(stage, tuple + done + whole, bytes - done - whole);
    return place;
}

INLINE size_t stage_tuples(Scatter *into, Batch batch, bool all, size_t stage_bytes) {
    enum { TUPLES_AHEAD = 24 };
    LINE_ALIGNED uint64_t picks[BATCH_ROOM];
    LINE_ALIGNED Row rows[BATCH_ROWS];
    pick_partitions(into, batch, picks);
    size_t copied = 0;
    size_t bytes = LINE_BYTES;
    for (size_t i = 0; i < batch.count && i < TUPLES_AHEAD; i++) {
        tuple_prefetch_at(batch.rows[i].ref, bytes);
    }
    for (size_t i = 0; i < batch.count; i++) {
        prefetch_rows(batch.ahead + i);
        tuple_prefetch(batch, i + TUPLES_AHEAD, bytes);
        const void *tuple = tuple_at(batch.rows[i].ref);
        bytes = tuple_bytes(tuple);
        if (bytes <= SMALL_TUPLE_BYTES) {
            tuple = stage_tuple(into, (uint32_t)picks[i], tuple, bytes, stage_bytes);
        } else if (all) {
            tuple = memcpy(arena_take_from_end(&into->depot->arena, bytes), tuple, bytes);
        }
        copied += all || bytes <= SMALL_TUPLE_BYTES ? bytes : 0;
        rows[i] = (Row){batch.rows[i].key, (uintptr_t)tuple};
    }
    scatter(into, batch_of(rows, batch.count));
    return copied;
}

static size_t scatter_tuples(Scatter *scatter, Batch batch, bool all) {
    return scatter->shape.tuple_stage_bytes == LINE_BYTES
               ? stage_tuples(scatter, batch, all, LINE_BYTES)
               : stage_tuples(scatter, batch, all, LONG_STAGE_BYTES);
}
