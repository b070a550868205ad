/* The sizes of an exchange's rounds and buffers. The budget reserves this memory, the cost model
 * counts these rounds, and mpi/exec/exchange.c lays its buffers out by the same functions. */
#pragma once

#include "kernels/base/arena.h"
#include "mpi/plan/join_spec.h"
#include "mpi/plan/route.h"

/* The bytes that the executor's structures may take. It asserts this when it is compiled. */
enum {
    EXCHANGE_HEADER_BYTES = 384,
    EXCHANGE_THREAD_BYTES = 17856,
    EXCHANGE_SLOT_STATE_BYTES = 32,
    EXCHANGE_PEER_BYTES = 44, /* the counts and offsets of MPI's calls */
};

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

/* The shape for a route whose largest shard has `most_rows`. The buffers take only a small part
 * of the memory limit. */
ExchangeShape exchange_shape(const JoinSpec *spec, const Route *route, uint64_t most_rows);

/* All the memory of an exchange; and that of its channel, which is the sum of the next two. */
size_t exchange_bytes(ExchangeShape shape);
size_t exchange_channel_bytes(ExchangeShape shape);
size_t exchange_buffer_bytes(ExchangeShape shape);
size_t exchange_transfer_bytes(uint32_t ranks);

/* With one thread, its slots are the buffer that is sent, and nothing is consumed meanwhile. With
 * more, the send and the receive buffers are doubled. */
static inline bool exchange_is_double_buffered(ExchangeShape shape) {
    return shape.threads > 1;
}

static inline size_t exchange_state_bytes(ExchangeShape shape) {
    return EXCHANGE_HEADER_BYTES + (size_t)shape.threads * EXCHANGE_THREAD_BYTES;
}

static inline size_t exchange_outbox_bytes(ExchangeShape shape) {
    return (size_t)shape.threads * shape.slots * shape.slot_bytes;
}

/* One for each node and one for copied rows, in whole cache lines. */
static inline size_t exchange_slots_per_thread(ExchangeShape shape) {
    return shape.slots ? round_up(shape.nodes + (size_t)1, 64 / EXCHANGE_SLOT_STATE_BYTES) : 0;
}

/* The least room in which a receiver is sure to make progress. */
uint64_t exchange_least_room(ExchangeShape shape, uint64_t row_bytes);

/* If the rows leave this much of a receiver's room free, one call of exchange_run delivers them
 * all. */
uint64_t exchange_margin(ExchangeShape shape, uint64_t row_bytes);
