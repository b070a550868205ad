/* The one layer that moves rows, whatever the plan and the operator. It reads an input, sends each
 * row to the ranks that its route names, and pushes the rows that end up here to a consumer. */
#pragma once

#include "kernels/base/meter.h"
#include "kernels/join/partitioner.h"
#include "mpi/plan/cost/work.h"
#include "mpi/plan/memory/exchange_shape.h"

/* Where the rows go that end up on this rank. */
typedef struct {
    RowConsumer own_rows;
    RowConsumer arrived_rows; /* a batch's tuples lie end to end, and are soon overwritten */
    Phase phase;              /* the phase that consuming and routing are charged to */
    /* The receiver accepts at most `room` bytes. A row counts as `row_bytes` plus the tuple that
     * it arrived in. */
    uint64_t room, row_bytes;
    /* Optional: the one behind `own_rows`. The small tuples that it copies count as well. */
    Partitioner *partitioner;
} Receiver;

static const uint64_t UNLIMITED_ROOM = INT64_MAX;

/* A receiver that stores nothing, and so is never full. */
static inline Receiver receiver_of(RowConsumer consumer, Phase phase) {
    return (Receiver){consumer, consumer, phase, UNLIMITED_ROOM, 1, NULL};
}

typedef struct Exchange Exchange;

/* Takes exchange_bytes of the arena, and lasts as long as they do. `stopped` is optional. */
Exchange *exchange_open(const Cluster *cluster, Arena *arena, ExchangeShape shape, const Rows *rows,
                        const Route *route, RowConsumer stopped);

/* Runs in rounds, so no count passes INT_MAX and buffers stay small. Returns true when all rows are
 * through, or false when a rank's receiver is full; another call then goes on from there. Sets what
 * the receiver got, and adds to `traffic`. Collective, with the same answer on all ranks, unless
 * the route is local. */
bool exchange_run(Exchange *exchange, Receiver receiver, Meter *meter, RowVolume *volume,
                  Traffic *traffic);
