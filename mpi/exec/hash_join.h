/* The join operator: runs any valid plan, for any join type, within its budget. */
#pragma once

#include "mpi/exec/budget.h"

/* What one node does in a join. */
typedef struct {
    uint64_t rows[SIDES]; /* joined after the exchange, with copies and NULL keys */
    Intake keyed[SIDES];  /* of those, the ones that meet a hash table */
    uint64_t output_rows;
    Traffic traffic;
    uint64_t scanned_rows;      /* read from its shards, over all passes */
    uint64_t largest_partition; /* of the build side: at most this many rows share a table */
    uint64_t passes;            /* how often a part of one side is held */
    uint64_t peak_bytes;
} Work;

typedef struct {
    const Cluster *cluster;
    const Table *tables;
    const Plan *plan;
    const Budget *budget; /* that fits */
    uint64_t seed;
    Depot *depot; /* with the budget's arena_bytes free; it is left as it was found */
    Meter *meter;
    PairConsumer output;
} HashJoin;

/* A small build side that is whole on its rank already needs no hold. */
bool hash_join_builds_in_place(const Plan *plan, const Budget *budget);

/* Pushes this rank's share of the output to the consumer, and returns what the rank did. The output
 * and the memory are for the caller to fill in. Collective. */
Work hash_join_run(const HashJoin *join);
