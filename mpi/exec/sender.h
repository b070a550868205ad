/* One thread's part in an exchange: it routes a share of the rows into packets, pausing whenever
 * its outbox is full. */
#pragma once

#include "kernels/join/local_join.h"
#include "mpi/plan/route.h"

typedef struct {
    /* Set by the exchange. */
    _Alignas(64) const Route *route;
    const Partition *source;
    size_t next_piece, end_piece;
    uint32_t partitions; /* streams per node */
    Scatter scatter;
    RowReporter *report_stopped; /* optional: takes the rows that the filter stops */
    void *context;
    Sink *sink;

    /* Where it has got to; starts zeroed. */
    Routed routed;
    size_t next_copied;
    uint32_t next_copy;
    const Row *rows; /* routed, and scattered up to `next_row` */
    uint32_t streams[BATCH_ROWS];
    size_t next_row, row_count;
    Row copies[BATCH_ROWS];
    bool finished;
} Sender;

/* Works until the outbox, which must be empty, is full or the sender has finished. */
void sender_fill(Sender *sender);
