/* An estimate fills a node's Work from statistics, a prediction by routing every row, and a run by
 * counting. This turns it into memory and balance, and forecast.h into time. */
#pragma once

#include "mpi/plan/memory/budget.h"

typedef struct {
    uint64_t bytes_sent, bytes_received;
    uint64_t unfilled_bytes; /* by which its rounds' parcels fell short of the largest in each */
} Traffic;

/* What one node does in a join. */
typedef struct {
    uint64_t rows[SIDES];   /* joined after the exchange, with copies and NULL keys */
    RowVolume keyed[SIDES]; /* of those, the ones that meet a hash table */
    uint64_t output_rows;
    Traffic traffic;
    uint64_t scanned_rows;      /* read from its shards, over all passes */
    uint64_t largest_partition; /* of the build side: at most this many rows share a table */
    uint64_t passes;            /* how often a part of one side is held */
    uint64_t peak_bytes;
} Work;

/* Fills in what follows from the rows and bytes, for a node that stores `stored_rows`: the passes,
 * the scanning and a bound on the memory. */
void work_complete(Work *work, const Budget *budget, uint64_t stored_rows);

/* The busiest node's rows, in and out, over an even share of the tables' rows and the output. */
double work_load_ratio(const Work *works, uint32_t nodes, uint64_t table_rows);
