/* The consumer at the end of a benchmark. It reads every output row whole, adds it to the
 * checksums, and on request hands its ids to a writer. */
#pragma once

#include "kernels/rows/batch.h"
#include "kernels/rows/checksum.h"

typedef struct {
    _Alignas(64) Answer answer;
} SinkShare;

typedef struct {
    size_t widths[SIDES]; /* about how many bytes a side's tuples have; 0 if it is narrow */
    PairConsumer writer;  /* optional */
    int threads;
    SinkShare *shares;
    bool are_cached; /* the caller may set this if the tuples come from partitions of fixed ones */
} Sink;

Sink sink_open(int threads, const size_t widths[SIDES], PairConsumer writer);
PairConsumer sink_consumer(Sink *sink);
Answer sink_close(Sink *sink);
