/* One thread's single-pass radix partitioning. It uses software write-combining buffers and
 * appends to fixed-size pages, so it needs no histogram pass.
 *
 * Rows collect in a small buffer per partition, and all the buffers together fit in cache. A
 * full buffer is written to its partition's current page with non-temporal stores. Pages are
 * taken in order from the thread's slab and tagged with their partition, so memory is used
 * without gaps however skewed the partitions are.
 *
 * A wide row's tuple is copied directly to separate pages of its partition. A join then reads a
 * partition's tuples sequentially. */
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

/* Also accepts a zeroed one. */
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
    bool fits_cache; /* then ordinary stores replace the non-temporal ones */
} ScatterShape;

typedef struct {
    _Alignas(64) ScatterShape shape;
    Row *buffers;
    uint32_t *cursors;  /* per partition, at which byte of `buffers` its next row goes */
    size_t *ends;       /* per partition, the row of the arena at which its next full buffer goes */
    size_t *tuple_ends; /* per partition, the byte of the arena at which its next tuple goes */
    PageArena *pages;
    size_t next_page, slab_end;
} Scatter;

Scatter scatter_open(PageArena *pages, ScatterShape shape);
size_t scatter_bytes(ScatterShape shape);

/* Starts a page for tuples, and returns the offset of its first byte. */
size_t scatter_open_tuple_page(Scatter *scatter);

/* Starts a page for the partition, and returns the index of its first row. */
size_t scatter_open_page(Scatter *scatter, uint32_t partition);

/* Flushes the write-combining buffers, and makes all pages visible to other threads. */
void scatter_drain(Scatter *scatter);
