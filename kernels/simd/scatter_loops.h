/* The loops that hash rows and write them to streams (scatter.h). */
#pragma once

#include "kernels/base/hash.h"
#include "kernels/simd/simd.h"

static void hash(const Row *restrict rows, size_t count, uint32_t first_node, uint32_t node_count,
                 uint32_t *restrict nodes, uint32_t *restrict hashes) {
    for (size_t i = 0; i < count; i++) {
        uint64_t mixed = hash_mix(rows[i].key);
        nodes[i] = first_node + hash_pick(mixed, node_count);
        hashes[i] = (uint32_t)mixed;
    }
}

static void pick_streams(const uint32_t *restrict nodes, const uint32_t *restrict hashes,
                         size_t count, uint32_t partitions, uint32_t dropped,
                         uint32_t *restrict streams) {
    for (size_t i = 0; i < count; i++) {
        uint32_t stream = nodes[i] * partitions + partition_of(hashes[i], partitions);
        streams[i] = nodes[i] == NO_NODE ? dropped : stream;
    }
}

INLINE Row *slab_append(Slab *slab, uint32_t stream, uint32_t rows) {
    slab->tags[slab->count] = (Tag){stream & 0xffffff, rows & 0xff};
    return slab->packets + slab->count++ * PACKET_ROWS;
}

/* Returns false when that has filled the outbox. */
static bool ship_packet(Scatter *scatter, uint32_t stream, uint32_t rows) {
    const Row *buffer = scatter->buffers + (size_t)stream * PACKET_ROWS;
    bool kept = stream - scatter->first_kept < scatter->kept_streams;
    if (kept) {
        if (scatter->kept.count == scatter->kept.capacity) {
            scatter->kept = depot_take(scatter->depot, scatter->depot->slab_packets);
        }
        stream_rows(slab_append(&scatter->kept, stream - scatter->first_kept, rows), buffer, rows);
    }
    if (kept ? scatter->posts_kept : stream != scatter->streams) {
        /* Ordinary stores: the exchange reads this while it is still in cache. */
        memcpy(slab_append(&scatter->outbox, stream, rows), buffer, rows * sizeof(Row));
        return scatter->outbox.count < scatter->outbox.capacity;
    }
    return true;
}

INLINE size_t scatter_rows(Scatter *scatter, const Row *rows, const uint32_t *streams, size_t count,
                           bool has_runs) {
    Row *buffers = scatter->buffers;
    uint32_t *cursors = scatter->cursors;
    uint32_t last_stream = UINT32_MAX;
    uint32_t cursor = 0;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(rows + i + 2 * (size_t)AHEAD_ROWS);
        uint32_t stream = streams[i];
        /* Sorted rows come in runs. Loading the cursor that was just stored would stall, so a run
         * keeps it in a register and loads a word that nobody writes. */
        uint32_t in_run = -(uint32_t)(stream == last_stream);
        cursor =
            has_runs ? cursors[(int32_t)(stream | in_run)] | (cursor & in_run) : cursors[stream];
        last_stream = stream;
        buffers[cursor++] = rows[i];
        cursors[stream] = cursor;
        if (__builtin_expect(cursor % PACKET_ROWS == 0, 0)) {
            cursors[stream] = cursor -= PACKET_ROWS;
            if (!ship_packet(scatter, stream, PACKET_ROWS)) {
                return i + 1;
            }
        }
    }
    return count;
}

static __attribute__((noinline)) size_t scatter_runs(Scatter *scatter, const Row *rows,
                                                     const uint32_t *streams, size_t count) {
    return scatter_rows(scatter, rows, streams, count, true);
}

/* Watching for runs costs random rows a quarter of their time, so a batch is first looked over.
 * One long run needs no help: the processor learns to forward its cursor. */
static size_t scatter(Scatter *scatter, const Row *rows, const uint32_t *streams, size_t count) {
    enum { LOOKS = 32 };
    uint32_t repeats = 0;
    for (size_t i = 0; count > LOOKS && i < LOOKS; i++) {
        repeats += streams[i] == streams[i + 1];
    }
    return repeats > LOOKS / 3 && repeats < LOOKS - 2
               ? scatter_runs(scatter, rows, streams, count)
               : scatter_rows(scatter, rows, streams, count, false);
}

static bool drain(Scatter *scatter) {
    for (uint32_t stream = 0; stream < scatter->streams; stream++) {
        uint32_t rows = scatter->cursors[stream] % PACKET_ROWS;
        scatter->cursors[stream] -= rows;
        if (rows && !ship_packet(scatter, stream, rows)) {
            return false;
        }
    }
    stream_fence();
    return true;
}
