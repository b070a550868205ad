/* Joins the partitions that a rank holds, with all its threads. */
#pragma once

#include "kernels/base/machine.h"
#include "kernels/base/meter.h"
#include "kernels/rows/partitions.h"
#include "kernels/rows/sink.h"

/* Which of a side's rows the caller wants to hear about, each once. */
typedef enum { REPORT_NONE, REPORT_MATCHED, REPORT_UNMATCHED } Report;

/* Takes reported rows, with the calling thread's sink. Called by many threads at once. */
typedef void RowReporter(void *context, Side side, Piece rows, Sink *sink);

typedef struct {
    const Partition *partitions[SIDES];
    uint32_t partition_count;
    int threads;
    Side build_side; /* unless it is too large to chain, and the other is smaller */
    bool emits_pairs;
    Report reports[SIDES];
    RowReporter *report;
    void *context;
    Sink *sinks; /* one per thread */
    Meter *meter;
} LocalJoin;

/* How many partitions make the tables for `build_rows` rows fit in a core's cache. */
uint32_t local_join_fan_out(const Machine *machine, uint64_t build_rows);

/* The most streams that a thread can write while their buffers stay in its cache. */
uint32_t local_join_max_streams(const Machine *machine);

/* The space for one table, with what goes with it. */
size_t local_join_space(size_t rows);

/* The space that local_join_run needs. */
size_t local_join_bytes(const LocalJoin *join);

void local_join_run(const LocalJoin *join, void *space);
