/* The one layer that moves rows, whatever the plan and the operator. It reads an input, sends each
 * row to the ranks that its route names, and pushes the rows that end up here to a consumer. */
#pragma once

#include "kernels/base/meter.h"
#include "kernels/rows/hold.h"
#include "mpi/plan/join_spec.h"
#include "mpi/plan/route.h"

/* Fills in the zeros. */
Schedule exchange_schedule(Schedule wanted, uint32_t nodes, bool one_host, const Machine *machine);

/* The size of an exchange's buffers. The same on every rank. */
typedef struct {
    int threads, peers_per_call;
    uint32_t nodes;
    uint32_t slots; /* that each thread fills; none if every row stays */
    size_t slot_bytes;
    size_t small_tuple_bytes; /* the most that a small tuple has; 0 for narrow rows */
    size_t inbox_bytes;       /* the most that can arrive in a round */
} ExchangeShape;

/* For a route from shards of which none has more than `most_rows`. Keeps to a small part of the
 * memory limit. */
ExchangeShape exchange_shape(const JoinSpec *spec, const Route *route, uint64_t most_rows);
size_t exchange_bytes(ExchangeShape shape);

/* Where the rows go that end up on this rank. */
typedef struct {
    RowConsumer own_rows;
    RowConsumer arrived_rows; /* a batch's tuples lie end to end, and are soon overwritten */
    Phase phase;              /* to charge that, and the routing, to */
    /* It takes no more than `room`, where a row counts `row_bytes` and the tuple it arrived in. */
    uint64_t room, row_bytes;
    /* Optional: where `own_rows` adds up the small tuples that it copies, which count as well. */
    atomic_size_t *own_tuple_bytes;
} Receiver;

static const uint64_t UNLIMITED_ROOM = INT64_MAX;

/* A receiver that keeps nothing. */
static inline Receiver receiver_of(RowConsumer consumer, Phase phase) {
    return (Receiver){consumer, consumer, phase, UNLIMITED_ROOM, 1, NULL};
}

/* With less room than this, an exchange might get nowhere. */
uint64_t exchange_least_room(ExchangeShape shape, uint64_t row_bytes);

/* Rows that leave this much of the room free are sure to come in one run. */
uint64_t exchange_margin(ExchangeShape shape, uint64_t row_bytes);

typedef struct {
    uint64_t bytes_sent, bytes_received;
    uint64_t unfilled_bytes; /* by which its rounds' parcels fell short of the largest in each */
} Traffic;

typedef struct Exchange Exchange;

/* Takes exchange_bytes of the arena, and lasts as long as they do. `stopped` is optional. */
Exchange *exchange_open(const Cluster *cluster, Arena *arena, ExchangeShape shape, const Rows *rows,
                        const Route *route, RowConsumer stopped);

/* Runs in rounds, so no count passes INT_MAX and buffers stay small. Returns true when all rows are
 * through, or false when a rank's receiver is full; another call then goes on from there. Sets what
 * the receiver got, and adds to `traffic`. Collective, with the same answer on all ranks, unless
 * the route is local. */
bool exchange_run(Exchange *exchange, Receiver receiver, Meter *meter, Intake *intake,
                  Traffic *traffic);
