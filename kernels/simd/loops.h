/* The inner loops of the join. They are compiled once per instruction set and chosen at run time,
 * because a cluster's login and compute nodes differ. Row counts are at most BATCH_ROWS. */
#pragma once

#include "kernels/join/tables.h"
#include "kernels/rows/sink.h"

/* As a row's node: the row goes nowhere. */
static const uint32_t NO_NODE = UINT32_MAX;

typedef struct {
    const char *name;

    /* Hashes each key to one of `node_count` nodes from `first_node`. `hashes` gets the half of the
     * hash that the choice of node left unused. */
    void (*hash)(const Row *rows, size_t count, uint32_t first_node, uint32_t node_count,
                 uint32_t *nodes, uint32_t *hashes);

    /* Numbers the streams node by node, `partitions` to each; NO_NODE becomes `dropped`. */
    void (*pick_streams)(const uint32_t *nodes, const uint32_t *hashes, size_t count,
                         uint32_t partitions, uint32_t dropped, uint32_t *streams);

    /* Returns how many rows it took: it stops when the outbox is full. */
    size_t (*scatter)(Scatter *scatter, const Row *rows, const uint32_t *streams, size_t count);

    /* Empties the buffers into short packets, and makes all packets visible to other threads.
     * Returns false if it must be called again once the outbox has been emptied. */
    bool (*drain)(Scatter *scatter);

    /* Both build in `space`, which holds table_bytes(partition->rows). The chained table is given
     * up, with false, when the keys turn out to repeat. */
    bool (*build_chained)(const Partition *partition, void *space, ChainedTable *table);
    SortedTable (*build_sorted)(const Partition *partition, void *space);

    /* Looks up the pieces from `begin` up to `end`, of side `side`, and emits every pair. */
    void (*probe_chained)(const ChainedTable *table, const Partition *partition, size_t begin,
                          size_t end, Side side, Sink *sink);

    /* Looks up rows of side `side`. Every matching pair goes to `sink`, and the position of each
     * row's first match, or else table->count, to `matches`. One of the two may be NULL. */
    void (*probe_sorted)(const SortedTable *table, Piece piece, Side side, Sink *sink,
                         uint32_t *matches);

    /* Each key's word of a Bloom filter, and its bits there. */
    void (*mark_bloom)(const Row *rows, size_t count, uint32_t word_count, uint32_t *words,
                       uint64_t *bits);

    /* Takes any count. */
    uint64_t (*checksum)(const uint64_t *left, const uint64_t *right, size_t count);
} Loops;

/* The set in use. It starts as the portable one. */
extern const Loops *loops;

/* The sets that this processor can run, slowest first, ending with NULL. */
const Loops *const *loops_available(void);

/* Uses the set with this name, or the fastest for NULL. False if it is not available. */
bool loops_select(const char *name);

/* The low bits of `hashes` pick the memory pass, and the rest the partition. */
enum { SLICE_BITS = 8, SLICES = 1 << SLICE_BITS };

static inline uint32_t partition_of(uint32_t hash, uint32_t partitions) {
    return (uint32_t)(((uint64_t)(hash >> SLICE_BITS) * partitions) >> (32 - SLICE_BITS));
}
