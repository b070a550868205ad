/* The join operator: runs any valid plan, for any join type, within its budget. */
#pragma once

#include "mpi/exec/exchange.h"

typedef struct {
    const Cluster *cluster;
    const Table *tables;
    const Plan *plan;
    const Budget *budget; /* must fit */
    uint64_t seed;
    PageArena *pages; /* with the budget's arena_bytes free; it is left as it was found */
    Meter *meter;
    PairConsumer output;
} HashJoin;

/* Pushes this rank's share of the output to the consumer, and returns the rank's work. The
 * caller fills in its `output_rows` and `peak_bytes`. Collective. */
Work hash_join_run(const HashJoin *join);
