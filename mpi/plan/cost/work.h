/* What one node does in a join, in rows and bytes. An estimate fills a Work from statistics, a
 * prediction by routing every row, and a run by counting. forecast.h converts it into seconds,
 * and this file into memory and balance:
 *
 *   passes      = max(planned passes, ceil(bytes of the build side / build_room))
 *   load ratio  = max over nodes of (rows joined + rows emitted)
 *                 / ((rows of both tables + all output rows) / nodes) */
#pragma once

#include "mpi/plan/memory/budget.h"

typedef struct {
    uint64_t bytes_sent, bytes_received;
    /* the sum over rounds and peers of (the round's largest message - this peer's) */
    uint64_t unfilled_bytes;
} Traffic;

/* What one node does in a join. */
typedef struct {
    uint64_t rows[SIDES];   /* joined after the exchange, with copies and NULL keys */
    RowVolume keyed[SIDES]; /* of those, the ones whose key is not NULL */
    uint64_t output_rows;
    Traffic traffic;
    uint64_t scanned_rows;      /* read from its shards, over all passes */
    uint64_t largest_partition; /* of the build side: at most this many rows share a table */
    uint64_t passes;            /* how many times a part of the build side is loaded */
    uint64_t peak_bytes;
} Work;

/* Derives the passes, the scanned rows and a bound on the memory from the rows and bytes, for a
 * node that stores `stored_rows`. */
void work_complete(Work *work, const Budget *budget, uint64_t stored_rows);

/* 1 is perfect balance with no copied rows. */
double work_load_ratio(const Work *works, uint32_t nodes, uint64_t table_rows);
