/* Rows that are read in batches: either a contiguous array, or the pages of one radix partition.
 * A rank partitions its rows so that each partition's hash table fits in cache. */
#pragma once

#include "kernels/rows/batch.h"

/* A page holds one batch, and has the size of a memory page. Smaller ones are slower to read back
 * from scattered addresses, and are used only where they save much memory. */
enum { PAGE_BYTES = BATCH_ROWS * sizeof(Row), LEAST_PAGE_BYTES = 256 };

/* The rows of one page, as an offset from the partition's base. */
typedef struct {
    uint64_t first : 48;
    uint64_t rows : 16;
} Extent;

/* Without extents, the rows lie together at `base`. */
typedef struct {
    const Row *base;
    const Extent *extents;
    size_t batches;
    size_t rows;
    /* If not 0, it holds no Rows but tuples of this size, and partition_read lists them. */
    size_t fixed_bytes;
    /* If set, a page holds only its first row's reference and then the keys. The references go up
     * by `ref_step`, and partition_read lists the Rows. */
    bool has_only_keys;
    size_t ref_step;
    size_t further_ahead; /* smaller pages are prefetched this many batches sooner */
} Partition;

/* Enough to keep a loop busy while the memory answers. */
enum { BATCHES_AHEAD = 1 };

static inline Partition partition_in_place(const Row *rows, size_t count) {
    return (Partition){rows, .batches = (count + BATCH_ROWS - 1) / BATCH_ROWS, .rows = count};
}

/* The first access to a page misses the TLB, and even a prefetch waits for the page walk. A core
 * can do several walks at once, so the coming pages are touched in groups. Inlining is forced
 * because GCC drops a call to a function that only prefetches. */
static inline __attribute__((always_inline)) void partition_touch(const Partition *partition,
                                                                  size_t index) {
    enum { GROUP = 16 };
    if (index % GROUP == 0) {
        for (size_t at = index + 2; at < index + 2 + GROUP && at < partition->batches; at++) {
            __builtin_prefetch(partition->base + partition->extents[at].first, 0, 2);
        }
    }
}

static inline Batch partition_batch(const Partition *partition, size_t index) {
    size_t later = index + BATCHES_AHEAD + partition->further_ahead;
    later = later < partition->batches ? later : index;
    if (partition->extents) {
        partition_touch(partition, index);
        Extent extent = partition->extents[index];
        return (Batch){partition->base + extent.first, extent.rows,
                       partition->base + partition->extents[later].first};
    }
    size_t left = partition->rows - index * BATCH_ROWS;
    size_t stride =
        partition->fixed_bytes ? partition->fixed_bytes * BATCH_ROWS / sizeof(Row) : BATCH_ROWS;
    return (Batch){partition->base + index * stride, left < BATCH_ROWS ? left : BATCH_ROWS,
                   partition->base + later * stride};
}
