/* Radix partitioning in one pass, with no histogram.
 *
 * A thread gathers rows in a write-combining buffer per stream. A full buffer leaves as a packet,
 * tagged with its stream, and is appended to the thread's slab. Memory is thus written in order and
 * without gaps however skewed the streams are, and a partition is simply the list of its packets
 * (partitions.h). Packets are also what travels between ranks, so rows that arrive are already
 * partitioned. */
#pragma once

#include "kernels/base/arena.h"
#include "kernels/rows/row.h"

/* A packet is half a page: shorter ones are slow to read back from all over memory. */
enum { PACKET_BYTES = ARENA_ALIGNMENT, PACKET_ROWS = PACKET_BYTES / sizeof(Row) };

/* How many rows the loops take at a time: their work arrays stay in L1. */
enum { BATCH_ROWS = 256 };

/* A place that holds no packet has no rows. */
typedef struct {
    uint32_t stream : 24;
    uint32_t rows : 8;
} Tag;

/* An arena with a tag for every place where a packet could lie. */
typedef struct {
    Arena arena;
    Tag *tags;
    size_t slab_packets; /* how many a thread takes at a time */
} Depot;

/* Consecutive places for packets, of which the first `count` are filled. */
typedef struct {
    Row *packets;
    Tag *tags;
    size_t count, capacity;
} Slab;

/* One thread's partitioner. */
typedef struct {
    Row *buffers;
    uint32_t *cursors; /* per stream, where in `buffers` its next row goes; [-1] is 0 */
    uint32_t streams;  /* rows given this number as their stream are dropped */
    uint32_t first_kept, kept_streams; /* the rank's own streams, tagged from 0 */
    bool posts_kept;                   /* these go to the outbox too, for a broadcast */
    Depot *depot;
    Slab kept;
    Slab outbox; /* packets for other ranks */
} Scatter;

/* A depot that takes at most `bytes`, tags included. */
void depot_open(Depot *depot, size_t bytes);
void depot_close(Depot *depot);

/* The memory behind this many bytes of a depot's arena. */
size_t depot_bytes(size_t arena_bytes);

/* Takes places for packets, tagged as empty. */
Slab depot_take(Depot *depot, size_t packets);

/* Everything taken since the arena's `used` was `start`, which must all be packets. */
Slab depot_since(const Depot *depot, size_t start);

/* An empty slab outside any depot. */
Slab slab_new(Arena *arena, size_t capacity);
size_t slab_bytes(size_t capacity);

/* A partitioner that keeps all its streams; narrow `kept_streams` and add an outbox to send some.
 */
Scatter scatter_open(Depot *depot, Arena *scratch, uint32_t streams);
size_t scatter_bytes(uint32_t streams);
