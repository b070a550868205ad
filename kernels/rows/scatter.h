/* One thread's radix partitioner, in one pass and with no histogram.
 *
 * Rows gather in a small stage per partition, and all stages together stay in the cache. A full
 * stage is streamed past the cache to its partition's open packet. Packets are taken in order from
 * the thread's slab and tagged, so memory is used without gaps however skewed the partitions are.
 */
#pragma once

#include "kernels/base/arena.h"
#include "kernels/rows/key_hash.h"
#include "kernels/rows/partition.h"

/* A place that holds no packet has no rows. */
typedef struct {
    uint16_t partition, rows;
} Tag;

enum { MAX_PARTITIONS = UINT16_MAX };

/* An arena with a tag for every place where a packet could lie. */
typedef struct {
    Arena arena;
    Tag *tags;
} Depot;

void depot_open(Depot *depot, size_t bytes);

/* Takes one that is zeroed, too. */
void depot_close(Depot *depot);

static inline Row *depot_rows(const Depot *depot) {
    return (Row *)depot->arena.base;
}

typedef struct {
    _Alignas(64) Picker picker;
    uint32_t stage_rows; /* a power of two, from a cache line's worth */
    Row *stages;
    uint32_t *cursors; /* per partition, where in `stages` its next row goes */
    size_t *ends;      /* per partition, where among the packets its next stage goes */
    Depot *depot;
    size_t slab_packets; /* how many it takes at a time */
    size_t next_packet, slab_end;
} Scatter;

Scatter scatter_open(Depot *depot, uint32_t partitions, uint32_t stage_rows, size_t slab_packets);
size_t scatter_bytes(uint32_t partitions, uint32_t stage_rows);

/* Starts a packet for the partition, and returns the place of its first row. */
size_t scatter_open_packet(Scatter *scatter, uint32_t partition);

/* Empties the stages, and makes all packets visible to other threads. */
void scatter_drain(Scatter *scatter);
