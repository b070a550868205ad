#include "kernels/rows/scatter.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <stdlib.h>
#include <string.h>

void depot_open(Depot *depot, size_t bytes) {
    arena_open(&depot->arena, bytes);
    /* Not memory_new: a huge page would be a poor use of a small limit. */
    depot->tags = calloc(bytes / PACKET_BYTES + 1, sizeof(Tag));
    if (!depot->tags) {
        memory_exhausted(bytes / PACKET_BYTES * sizeof(Tag));
    }
}

void depot_close(Depot *depot) {
    if (depot->tags) {
        arena_close(&depot->arena);
        free(depot->tags);
    }
    *depot = (Depot){0};
}

size_t scatter_bytes(ScatterShape shape) {
    size_t each = shape.stage_rows * sizeof(Row) + sizeof(size_t) + sizeof(uint32_t) +
                  (shape.has_tuples ? sizeof(size_t) : 0);
    return round_up(shape.partitions * each, ARENA_ALIGNMENT);
}

Scatter scatter_open(Depot *depot, ScatterShape shape) {
    size_t with_tuples = shape.has_tuples ? shape.partitions : 0;
    Scatter scatter = {shape, .depot = depot};
    scatter.stages = arena_take(&depot->arena, scatter_bytes(shape), 1);
    scatter.ends = (size_t *)(scatter.stages + (size_t)shape.partitions * shape.stage_rows);
    scatter.tuple_ends = scatter.ends + shape.partitions;
    scatter.cursors = (uint32_t *)(scatter.tuple_ends + with_tuples);
    memset(scatter.ends, 0, (shape.partitions + with_tuples) * sizeof(size_t));
    for (uint32_t partition = 0; partition < shape.partitions; partition++) {
        scatter.cursors[partition] = partition * shape.stage_rows * (uint32_t)sizeof(Row);
    }
    return scatter;
}

static size_t take_packet(Scatter *scatter) {
    Depot *depot = scatter->depot;
    size_t slab_packets = scatter->shape.slab_packets;
    if (scatter->next_packet == scatter->slab_end) {
        const Row *slab = arena_take(&depot->arena, slab_packets, PACKET_BYTES);
        scatter->next_packet = (size_t)(slab - depot_rows(depot)) / PACKET_ROWS;
        scatter->slab_end = scatter->next_packet + slab_packets;
        memset(depot->tags + scatter->next_packet, 0, slab_packets * sizeof(Tag));
    }
    return scatter->next_packet++;
}

size_t scatter_open_packet(Scatter *scatter, uint32_t partition) {
    size_t packet = take_packet(scatter);
    scatter->depot->tags[packet] = (Tag){(uint16_t)partition, PACKET_ROWS};
    return packet * PACKET_ROWS;
}

size_t scatter_open_tuple_packet(Scatter *scatter) {
    return take_packet(scatter) * PACKET_BYTES;
}

static void drain_rows(Scatter *scatter, uint32_t partition) {
    const Depot *depot = scatter->depot;
    size_t staged = scatter->cursors[partition] / sizeof(Row) % scatter->shape.stage_rows;
    size_t end = scatter->ends[partition];
    if (end % PACKET_ROWS == 0 && staged == 0) {
        return;
    }
    end = end % PACKET_ROWS ? end : scatter_open_packet(scatter, partition);
    memcpy(depot_rows(depot) + end, scatter->stages + (size_t)partition * scatter->shape.stage_rows,
           staged * sizeof(Row));
    depot->tags[end / PACKET_ROWS].rows = (uint16_t)(end % PACKET_ROWS + staged);
}

void scatter_drain(Scatter *scatter) {
    for (uint32_t partition = 0; partition < scatter->shape.partitions; partition++) {
        drain_rows(scatter, partition);
    }
    atomic_thread_fence(memory_order_seq_cst);
}
