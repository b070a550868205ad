#include "kernels/rows/scatter.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <stdlib.h>
#include <string.h>

void depot_open(Depot *depot, size_t bytes) {
    size_t places = bytes / (PACKET_BYTES + sizeof(Tag));
    arena_open(&depot->arena, places * PACKET_BYTES);
    /* Not memory_new: a huge page would be a poor use of a small limit. */
    depot->tags = calloc(places + 1, sizeof(Tag));
    if (!depot->tags) {
        memory_exhausted(places * sizeof(Tag));
    }
    depot->slab_packets = 1;
}

void depot_close(Depot *depot) {
    arena_close(&depot->arena);
    free(depot->tags);
}

size_t depot_bytes(size_t arena_bytes) {
    return divide_up(arena_bytes, PACKET_BYTES) * (PACKET_BYTES + sizeof(Tag));
}

Slab depot_take(Depot *depot, size_t packets) {
    char *block = arena_take(&depot->arena, packets, PACKET_BYTES);
    Tag *tags = depot->tags + (block - depot->arena.base) / PACKET_BYTES;
    return (Slab){(Row *)block, memset(tags, 0, packets * sizeof(Tag)), 0, packets};
}

Slab depot_since(const Depot *depot, size_t start) {
    size_t packets = (depot->arena.used - start) / PACKET_BYTES;
    return (Slab){(Row *)(depot->arena.base + start), depot->tags + start / PACKET_BYTES, packets,
                  packets};
}

size_t slab_bytes(size_t capacity) {
    return round_up(capacity * (PACKET_BYTES + sizeof(Tag)), ARENA_ALIGNMENT);
}

Slab slab_new(Arena *arena, size_t capacity) {
    Row *packets = arena_take(arena, slab_bytes(capacity), 1);
    return (Slab){packets, (Tag *)(packets + capacity * PACKET_ROWS), 0, capacity};
}

size_t scatter_bytes(uint32_t streams) {
    return round_up((streams + (size_t)1) * (PACKET_BYTES + sizeof(uint32_t)) + sizeof(uint32_t),
                    ARENA_ALIGNMENT);
}

Scatter scatter_open(Depot *depot, Arena *scratch, uint32_t streams) {
    Scatter scatter = {.streams = streams, .kept_streams = streams, .depot = depot};
    scatter.buffers = arena_take(scratch, scatter_bytes(streams), 1);
    scatter.cursors = (uint32_t *)(scatter.buffers + (streams + (size_t)1) * PACKET_ROWS) + 1;
    scatter.cursors[-1] = 0;
    for (uint32_t stream = 0; stream <= streams; stream++) {
        scatter.cursors[stream] = stream * PACKET_ROWS;
    }
    return scatter;
}
