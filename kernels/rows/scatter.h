/* One thread's single-pass radix partitioning. It uses software write-combining buffers and
 * appends to fixed-size pages, so it needs no histogram pass.
 *
 * Rows collect in a small buffer per partition, and all the buffers together fit in cache. A
 * full buffer is written to its partition's current page with non-temporal stores. Pages are
 * taken in order from the thread's slab and tagged with their partition, so memory is used
 * without gaps however skewed the partitions are.
 *
 * The rows that remain in a buffer at the end stay there, as a short page. Each thread also leaves
 * a page of each partition partly filled. With many threads those would outweigh the rows, so then
 * the pages are smaller, down to one buffer.
 *
 * Short tuples of one length go the same way, in place of their rows. Any other tuple is copied
 * directly to separate pages of its partition. Either way a join reads them sequentially. */
#pragma once

#include "kernels/base/arena.h"
#include "kernels/base/numbers.h"
#include "kernels/rows/key_hash.h"
#include "kernels/rows/partition.h"

/* An unused page has no rows. */
typedef struct {
    uint16_t partition, rows;
} PageTag;

enum { MAX_PARTITIONS = UINT16_MAX };

/* An arena, and a tag for each page that the open partitioner has taken from it. */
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
    size_t slab_bytes;    /* what a thread takes at a time: whole pages of both kinds */
    uint32_t page_bytes;  /* for its rows: PAGE_BYTES, or fewer in whole buffers */
    bool has_tuples;
    uint32_t fixed_bytes; /* if not 0, every tuple has this size, and no Row is stored */
    bool fits_cache;      /* then ordinary stores replace the non-temporal ones */
} ScatterShape;

/* The size of what the buffers and pages hold. */
static inline size_t scatter_item_bytes(ScatterShape shape) {
    return shape.fixed_bytes ? shape.fixed_bytes : sizeof(Row);
}

static inline size_t scatter_buffer_bytes(ScatterShape shape) {
    return scatter_item_bytes(shape) * shape.buffer_rows;
}

/* A page takes whole buffers. */
static inline size_t scatter_page_rows(ScatterShape shape) {
    return shape.page_bytes / scatter_buffer_bytes(shape) * shape.buffer_rows;
}

static inline bool scatter_has_tuple_pages(ScatterShape shape) {
    return shape.has_tuples && !shape.fixed_bytes;
}

/* Pages of tuples cannot be small, or too much would be lost at their ends. Instead, two to the
 * power of this many neighbouring partitions share one. */
static inline unsigned scatter_tuple_shift(ScatterShape shape) {
    return bits_for(PAGE_BYTES / shape.page_bytes);
}

/* The free part of a slab, in bytes of the arena, and the tag of its next page of rows. */
typedef struct {
    size_t next, end;
    PageTag *tag;
} PageSlab;

/* The page that a partition is filling. */
typedef struct {
    uint64_t next : 56;        /* the byte of the arena at which its next buffer goes */
    uint64_t free_buffers : 8; /* 0 if there is no such page */
} OpenPage;

typedef struct {
    _Alignas(64) ScatterShape shape;
    char *buffers;
    uint32_t *cursors;    /* per partition, the place in `buffers` of its next row */
    OpenPage *open_pages; /* per partition */
    size_t *tuple_ends;   /* per group of partitions, the byte of the arena for its next tuple */
    PageArena *pages;
    size_t origin; /* the byte of the arena at which the first slab of any thread starts */
    PageSlab row_slab, tuple_slab;
    uint8_t page_buffers;
    size_t copied_bytes; /* for its owner to count in */
} Scatter;

Scatter scatter_open(PageArena *pages, ScatterShape shape);
size_t scatter_bytes(ScatterShape shape);

/* Starts a page for tuples, and returns the offset of its first byte. */
size_t scatter_open_tuple_page(Scatter *scatter);

/* Starts a page for the partition, and returns the offset of its first byte. */
OpenPage scatter_open_page(Scatter *scatter, uint32_t partition);

/* Takes the byte of the arena at which a partition's next buffer goes. */
static inline size_t scatter_take_place(Scatter *scatter, uint32_t partition, size_t buffer_bytes) {
    OpenPage page = scatter->open_pages[partition];
    page = page.free_buffers ? page : scatter_open_page(scatter, partition);
    scatter->open_pages[partition] =
        (OpenPage){(page.next + buffer_bytes) & UINT64_MAX >> 8, (uint8_t)(page.free_buffers - 1)};
    return page.next;
}

/* Tags the pages that are partly filled, and makes all pages visible to other threads. */
void scatter_close(Scatter *scatter);

/* The rows that remain in a partition's buffer. */
Extent scatter_remainder(const Scatter *scatter, uint32_t partition);
