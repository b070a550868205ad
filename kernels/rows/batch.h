/* Rows move through the engine in batches, and each operator pushes its batches to a consumer. */
#pragma once

#include "kernels/rows/prefetch.h"
#include "kernels/rows/row.h"

/* How many rows the loops take at a time: their work arrays stay in L1. */
enum { BATCH_ROWS = 256 };

/* Vector loops may write this many items past the last one that counts. */
enum { BATCH_SLACK = 8, BATCH_ROOM = BATCH_ROWS + BATCH_SLACK };

/* For a loop's work arrays: a vector that straddles two cache lines takes twice as long. */
#define LINE_ALIGNED _Alignas(64)

/* At most BATCH_ROWS rows. */
typedef struct {
    const Row *rows;
    size_t count;
    /* Rows that the reader will need soon. A loop prefetches them one cache line at a time as it
     * goes: pages are scattered, which defeats the hardware prefetcher, and a burst of
     * prefetches would stall. */
    const Row *ahead;
} Batch;

/* Rows that are in the cache already. */
static inline Batch batch_of(const Row *rows, size_t count) {
    return (Batch){rows, count, rows};
}

/* Output rows of a join, as the references of their two halves. Either may be NO_ROW. */
typedef struct {
    const uint64_t *refs[SIDES];
    size_t count;
} Pairs;

enum { MOST_PAIRS = 2 * BATCH_ROWS };

/* Consumers are called by many threads at once. What a batch points to lasts until they return. */
typedef struct {
    void (*take)(void *context, Batch batch);
    void *context;
} RowConsumer;

typedef struct {
    void (*take)(void *context, Pairs pairs);
    void *context;
} PairConsumer;

static inline void pairs_push(PairConsumer consumer, Side side, const uint64_t *own,
                              const uint64_t *partners, size_t count) {
    Pairs pairs = {.count = count};
    pairs.refs[side] = own;
    pairs.refs[other_side(side)] = partners;
    if (count) {
        consumer.take(consumer.context, pairs);
    }
}
