/* A table's rows on one rank, grouped so that each group's hash table fits in cache. */
#pragma once

#include "kernels/rows/scatter.h"

/* The rows of a packet, counted from its partition's base. */
typedef struct {
    uint64_t first : 56;
    uint64_t rows : 8;
} Extent;

/* Read in pieces of at most BATCH_ROWS. Without extents, the rows lie together at `base`. */
typedef struct {
    const Row *base;
    const Extent *extents;
    size_t pieces;
    size_t rows;
} Partition;

/* Enough rows to keep a loop busy while the memory answers. */
enum { AHEAD_ROWS = 256 };

typedef struct {
    const Row *rows;
    size_t count;
    /* Rows that the reader will soon come to. A loop prefetches them a line at a time as it goes:
     * packets lie far apart, where no hardware prefetcher finds them, and a burst of prefetches
     * would stall until the memory answered. */
    const Row *ahead;
} Piece;

/* Rows that are joined where they lie. */
Partition partition_in_place(const Row *rows, size_t count);

/* Lists the packets of each of `count` partitions. */
Partition *partitions_index(Arena *arena, Slab packets, int threads, uint32_t count);
size_t partitions_index_bytes(size_t packets, int threads, uint32_t count);

/* The second pass, for rows that came in one stream because there were too many ranks to partition
 * for both rank and cache at once. Works in place, but for some short packets added to `depot`. */
void partitions_split(Depot *depot, Arena *scratch, Slab packets, int threads, uint32_t count);

/* The first look at a page costs a walk of the page tables, which a prefetch waits for. Asking for
 * the first line of many packets together lets the walks overlap. Inlining is forced because
 * GCC drops a call to a function that only prefetches. */
static inline __attribute__((always_inline)) void partition_touch_pages(const Partition *partition,
                                                                        size_t index) {
    enum { PACKETS = 16 };
    size_t end = index + 2 * (size_t)PACKETS;
    for (size_t i = index ? index + PACKETS : 0;
         index % PACKETS == 0 && i < end && i < partition->pieces; i++) {
        __builtin_prefetch(partition->base + partition->extents[i].first);
    }
}

static inline Piece partition_piece(const Partition *partition, size_t index) {
    if (partition->extents) {
        partition_touch_pages(partition, index);
        size_t later = index + AHEAD_ROWS / PACKET_ROWS;
        Extent extent = partition->extents[index];
        Extent ahead = partition->extents[later < partition->pieces ? later : index];
        return (Piece){partition->base + extent.first, extent.rows, partition->base + ahead.first};
    }
    size_t first = index * BATCH_ROWS;
    size_t left = partition->rows - first;
    const Row *rows = partition->base + first;
    return (Piece){rows, left < BATCH_ROWS ? left : BATCH_ROWS,
                   left >= AHEAD_ROWS + BATCH_ROWS ? rows + AHEAD_ROWS : rows};
}
