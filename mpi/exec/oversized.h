/* Rows that are too wide for an exchange's slots. They are rare, so they travel apart, from where
 * they are stored. In a round each rank sends and receives at most one, and so one wide value in a
 * table costs a rank that much memory once, and not once for each peer. */
#pragma once

#include "mpi/exec/transfer.h"

/* A row that waits to be sent. Each thread has room for one. */
typedef struct {
    const Tuple *tuple; /* NULL if there is none */
    uint32_t node;      /* ignored in a broadcast */
} OversizedRow;

/* The first of the threads' rows that waits, or NULL. */
OversizedRow *oversized_next(OversizedRow *rows, size_t threads);

/* Sends `row`, which may be NULL, and clears it, unless a lower rank has one for the same node.
 * Appends the row that this rank gets, if any, to `arrivals`. Collective. */
void oversized_send(const Cluster *cluster, ExchangeShape shape, OversizedRow *row,
                    Arrivals *arrivals, Traffic *traffic);
