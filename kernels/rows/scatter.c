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

size_t scatter_bytes(uint32_t partitions, uint32_t stage_rows) {
    return round_up(partitions * (stage_rows * sizeof(Row) + sizeof(size_t) + sizeof(uint32_t)),
                    ARENA_ALIGNMENT);
}

Scatter scatter_open(Depot *depot, uint32_t partitions, uint32_t stage_rows, size_t slab_packets) {
    Scatter scatter = {partition_picker(partitions), stage_rows, .depot = depot,
                       .slab_packets = slab_packets};
    scatter.stages = arena_take(&depot->arena, scatter_bytes(partitions, stage_rows), 1);
    scatter.ends = (size_t *)(scatter.stages + (size_t)partitions * stage_rows);
    scatter.cursors = (uint32_t *)(scatter.ends + partitions);
    for (uint32_t partition = 0; partition < partitions; partition++) {
        scatter.ends[partition] = 0;
        scatter.cursors[partition] = partition * stage_rows;
    }
    return scatter;
}

size_t scatter_open_packet(Scatter *scatter, uint32_t partition) {
    Depot *depot = scatter->depot;
    if (scatter->next_packet == scatter->slab_end) {
        const Row *slab = arena_take(&depot->arena, scatter->slab_packets, PACKET_BYTES);
        scatter->next_packet = (size_t)(slab - depot_rows(depot)) / PACKET_ROWS;
        scatter->slab_end = scatter->next_packet + scatter->slab_packets;
        memset(depot->tags + scatter->next_packet, 0, scatter->slab_packets * sizeof(Tag));
    }
    depot->tags[scatter->next_packet] = (Tag){(uint16_t)partition, PACKET_ROWS};
    return scatter->next_packet++ * PACKET_ROWS;
}

void scatter_drain(Scatter *scatter) {
    const Depot *depot = scatter->depot;
    for (uint32_t partition = 0; partition < scatter->picker.count; partition++) {
        size_t staged = scatter->cursors[partition] % scatter->stage_rows;
        size_t end = scatter->ends[partition];
        if (end % PACKET_ROWS == 0 && staged == 0) {
            continue;
        }
        end = end % PACKET_ROWS ? end : scatter_open_packet(scatter, partition);
        memcpy(depot_rows(depot) + end, scatter->stages + (size_t)partition * scatter->stage_rows,
               staged * sizeof(Row));
        depot->tags[end / PACKET_ROWS].rows = (uint16_t)(end % PACKET_ROWS + staged);
    }
    atomic_thread_fence(memory_order_seq_cst);
}
