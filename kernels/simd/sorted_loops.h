/* The loops that build and probe a SortedTable (tables.h). */
#pragma once

#include "kernels/simd/simd.h"

static SortedTable build_sorted(const Partition *partition, void *space) {
    SortedTable table = {.rows = space, .count = (uint32_t)partition->rows};
    table.buckets = sorted_table_buckets(table.count);
    table.starts = (uint32_t *)(table.rows + table.count + WINDOW_ROWS);
    memset(table.starts, 0, (table.buckets + (size_t)1) * sizeof *table.starts);
    uint32_t buckets[BATCH_ROWS];
    for (size_t index = 0; index < partition->pieces; index++) {
        Piece piece = partition_piece(partition, index);
        find_buckets(table.buckets, piece, buckets);
        for (size_t i = 0; i < piece.count; i++) {
            __builtin_prefetch(piece.ahead + i);
            table.starts[buckets[i]]++;
        }
    }
    /* Each bucket's end, which filling it from the back turns into its start. */
    uint32_t end = 0;
    for (size_t bucket = 0; bucket <= table.buckets; bucket++) {
        end += table.starts[bucket];
        table.starts[bucket] = end;
    }
    for (size_t index = 0; index < partition->pieces; index++) {
        Piece piece = partition_piece(partition, index);
        find_buckets(table.buckets, piece, buckets);
        for (size_t i = 0; i < piece.count; i++) {
            table.rows[--table.starts[buckets[i]]] = piece.rows[i];
        }
    }
    return table;
}

INLINE uint32_t first_match(uint32_t start, unsigned matches, uint32_t none) {
    uint32_t position = start + (uint32_t)__builtin_ctz(matches | 0x100) / 2;
    return matches ? position : none;
}

/* A bucket of more than one window: a repeated key, or now and then bad luck. */
static uint32_t probe_long_bucket(const SortedTable *table, uint32_t start, uint32_t end, Row row,
                                  Side side, Sink *sink) {
    uint32_t first = table->count;
    for (uint32_t at = start; at < end && first == table->count; at += WINDOW_ROWS) {
        uint32_t count = end - at < WINDOW_ROWS ? end - at : WINDOW_ROWS;
        first = first_match(at, window_match(table->rows + at, count, row.key), first);
    }
    if (!sink) {
        return first;
    }
    const Row *rows = table->rows;
    uint64_t *own_ids = sink->ids[side];
    uint64_t *table_ids = sink->ids[other_side(side)];
    size_t pending = sink->pending;
    for (uint32_t at = first; at < end; at += WINDOW_ROWS) {
        uint32_t count = end - at < WINDOW_ROWS ? end - at : WINDOW_ROWS;
        unsigned matches = window_match(rows + at, count, row.key);
        pending += window_emit(rows + at, matches, row.id, table_ids + pending, own_ids + pending);
        if (pending >= SINK_BATCH) {
            sink->pending = pending;
            sink_flush(sink);
            pending = 0;
        }
    }
    sink->pending = pending;
    return first;
}

/* Inlined with constant `emits` and `marks`, so that a join pays only for what it needs. */
INLINE void probe_piece(const SortedTable *table, Piece piece, Side side, Sink *sink,
                        uint32_t *matches, bool emits, bool marks) {
    uint32_t buckets[BATCH_ROWS];
    find_buckets(table->buckets, piece, buckets);
    const Row *rows = table->rows;
    const uint32_t *starts = table->starts;
    uint32_t none = table->count;
    uint64_t *own_ids = emits ? sink->ids[side] : NULL;
    uint64_t *table_ids = emits ? sink->ids[other_side(side)] : NULL;
    size_t pending = emits ? sink->pending : 0;
    for (size_t i = 0; i < piece.count; i++) {
        __builtin_prefetch(piece.ahead + i);
        uint32_t start = starts[buckets[i]];
        uint32_t count = starts[buckets[i] + (size_t)1] - start;
        uint32_t first;
        if (__builtin_expect(count <= WINDOW_ROWS, 1)) {
            unsigned found = window_match(rows + start, count, piece.rows[i].key);
            first = first_match(start, found, none);
            if (emits) {
                pending += window_emit(rows + start, found, piece.rows[i].id, table_ids + pending,
                                       own_ids + pending);
            }
        } else if (emits) {
            sink->pending = pending;
            first = probe_long_bucket(table, start, start + count, piece.rows[i], side, sink);
            pending = sink->pending;
        } else {
            first = probe_long_bucket(table, start, start + count, piece.rows[i], side, NULL);
        }
        if (marks) {
            matches[i] = first;
        }
    }
    if (emits) {
        sink->pending = pending;
    }
}

static void probe_sorted(const SortedTable *table, Piece piece, Side side, Sink *sink,
                         uint32_t *matches) {
    if (!sink) {
        probe_piece(table, piece, side, NULL, matches, false, true);
        return;
    }
    if (matches) {
        probe_piece(table, piece, side, sink, matches, true, true);
    } else {
        probe_piece(table, piece, side, sink, NULL, true, false);
    }
    if (sink->pending >= SINK_BATCH) {
        sink_flush(sink);
    }
}
