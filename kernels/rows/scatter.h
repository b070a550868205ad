/* One thread's single-pass radix partitioning. It uses software write-combining buffers and
 * appends to fixed-size pages, so it needs no histogram pass.
 *
 * Rows collect in a small buffer per partition, and all the buffers together fit in cache. A
 * full buffer is written to its partition's current page with non-temporal stores. Pages are
 * taken in order from the thread's slab and tagged with their partition, so memory is used
 * without gaps however skewed the partitions are.
 *
 * Short tuples of one length go the same way, in place of their rows. Any other tuple is copied
 * directly to separate pages of its partition. Either way a join reads them sequentially. */
#pragma once

#include "kernels/base/arena.h"
#include "kernels/rows/key_hash.h"
#include "kernels/rows/partition.h"

/* An unused page has no rows. */
typedef struct {
    uint16_t partition, rows;
} PageTag;

enum { MAX_PARTITIONS = UINT16_MAX };

/* An arena with a tag for each of its pages. */
typedef struct {
    Arena arena;
    PageTag *tags;
} PageArena;

void page_arena_open(PageArena *pages, size_t bytes);

/* Opens it anew, unless it has `bytes` already. These two also accept a zeroed one. */
void page_arena_reserve(PageArena *pages, size_t bytes);
void page_arena_close(PageArena *pages);

static inline Row *page_arena_rows(const PageArena *pages) {
    return (Row *)pages->arena.base;
}

/* A larger tuple amortises its own cache miss, so it is not copied into a partition. */
enum { SMALL_TUPLE_BYTES = 256 };

enum { LINE_BYTES = 64, LONG_BUFFER_ROWS = 32 };

typedef struct {
    uint32_t partitions;
    uint32_t buffer_rows; /* LONG_BUFFER_ROWS, a half or a quarter of it */
    size_t slab_pages;    /* how many a thread takes at a time */
    bool has_tuples;
    uint32_t fixed_bytes; /* if not 0, every tuple has this size, and no Row is stored */
    bool fits_cache;      /* then ordinary stores replace the non-temporal ones */
} ScatterShape;

/* The size of what the buffers and pages hold. */
static inline size_t scatter_item_bytes(ScatterShape shape) {
    return shape.fixed_bytes ? shape.fixed_bytes : sizeof(Row);
}

/* A page takes whole buffers. */
static inline size_t scatter_page_rows(ScatterShape shape) {
    return PAGE_BYTES / (scatter_item_bytes(shape) * shape.buffer_rows) * shape.buffer_rows;
}

static inline bool scatter_has_tuple_pages(ScatterShape shape) {
    return shape.has_tuples && !shape.fixed_bytes;
}

typedef struct {
    _Alignas(64) ScatterShape shape;
    char *buffers;
    uint32_t *cursors; /* per partition, the place in `buffers` of its next row */
    size_t *ends;      /* per partition, the byte of the arena at which its next full buffer goes */
    size_t *tuple_ends; /* per partition, the byte of the arena at which its next tuple goes */
    PageArena *pages;
    size_t next_page, slab_end;
    size_t copied_bytes; /* for its owner to count in */
} Scatter;

Scatter scatter_open(PageArena *pages, ScatterShape shape);
size_t scatter_bytes(ScatterShape shape);

/* Starts a page for tuples, and returns the offset of its first byte. */
size_t scatter_open_tuple_page(Scatter *scatter);

/* Starts a page for the partition, and returns the offset of its first byte. */
size_t scatter_open_page(Scatter *scatter, uint32_t partition);

/* Where a partition's next buffer goes. */
static inline size_t scatter_end(Scatter *scatter, uint32_t partition, size_t buffer_bytes) {
    size_t end = scatter->ends[partition];
    return -end % PAGE_BYTES < buffer_bytes ? scatter_open_page(scatter, partition) : end;
}

/* Flushes the write-combining buffers, and makes all pages visible to other threads. */
void scatter_drain(Scatter *scatter);
