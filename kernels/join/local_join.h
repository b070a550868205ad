/* Joins the partitions that a rank holds, with all its threads. */
#pragma once

#include "kernels/base/machine.h"
#include "kernels/base/meter.h"
#include "kernels/join/partitioner.h"
#include "kernels/join/probe.h"

typedef struct {
    const Partition *partitions[SIDES];
    uint32_t partition_count; /* at least two */
    int threads;
    /* except in a partition where it is oversized, which builds on the smaller side */
    Side build_side;
    const JoinOutput *output;
    Meter *meter;
} LocalJoin;

/* Into how many partitions to cut the rows. One means that the table is quicker to probe whole, as
 * the rows come. */
uint32_t local_join_fan_out(const Machine *machine, JoinSize build, JoinSize probe);

/* The space for the tables of `rows` build rows, of which no partition has more than `largest`. */
uint64_t local_join_bytes(int threads, uint32_t partitions, uint64_t rows, uint64_t largest);

/* `space` has local_join_bytes for the build side. */
void local_join_run(const LocalJoin *join, void *space);

/* plugin_join.c: the same with a plug-in's local join, whose copies of the rows are on the heap.
 * Returns 0, or the bytes of a partition that it had to leave out for lack of memory. */
struct skewbench_local_join;
uint64_t plugin_join_run(const LocalJoin *join, const struct skewbench_local_join *plugin);
