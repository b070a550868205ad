/* One thread's radix partitioner, in one pass and with no histogram.
 *
 * Rows gather in a small stage per partition, and all stages together stay in the cache. A full
 * stage is streamed past the cache to its partition's open packet. Packets are taken in order from
 * the thread's slab and tagged, so memory is used without gaps however skewed the partitions are.
 *
 * A wide row's tuple is copied straight to packets of its own. A join then
 * reads a partition's tuples in order, where they would otherwise lie all over memory. */
#pragma once

#include "kernels/base/arena.h"
#include "kernels/rows/key_hash.h"
#include "kernels/rows/partition.h"

/* A place that holds no packet has no rows. */
typedef struct {
    uint16_t partition, rows;
} PageTag;

enum { MAX_PARTITIONS = UINT16_MAX };

/* An arena with a tag for every place where a packet could lie. */
typedef struct {
    Arena arena;
    PageTag *tags;
} PageArena;

void page_arena_open(PageArena *pages, size_t bytes);

/* Takes one that is zeroed, too. */
void page_arena_close(PageArena *pages);

static inline Row *page_arena_rows(const PageArena *pages) {
    return (Row *)pages->arena.base;
}

/* A larger tuple is worth a trip to wherever it lies, and is not partitioned. */
enum { SMALL_TUPLE_BYTES = 256 };

enum { LINE_BYTES = 64, LONG_BUFFER_ROWS = 32 };

typedef struct {
    uint32_t partitions;
    uint32_t buffer_rows; /* LONG_BUFFER_ROWS, a half or a quarter of it */
    size_t slab_pages;    /* how many a thread takes at a time */
    bool has_tuples;
    bool fits_cache; /* then rows are not streamed past it */
} ScatterShape;

typedef struct {
    _Alignas(64) ScatterShape shape;
    Row *buffers;
    uint32_t *cursors;  /* per partition, at which byte of `buffers` its next row goes */
    size_t *ends;       /* per partition, at which row of the depot its next stage goes */
    size_t *tuple_ends; /* per partition, at which byte of the depot its next tuple will be */
    PageArena *pages;
    size_t next_page, slab_end;
} Scatter;

Scatter scatter_open(PageArena *pages, ScatterShape shape);
size_t scatter_bytes(ScatterShape shape);

/* Starts a packet for tuples, and returns the place of its first byte. */
size_t scatter_open_tuple_page(Scatter *scatter);

/* Starts a packet for the partition, and returns the place of its first row. */
size_t scatter_open_page(Scatter *scatter, uint32_t partition);

/* Empties the stages, and makes all packets visible to other threads. */
void scatter_drain(Scatter *scatter);
