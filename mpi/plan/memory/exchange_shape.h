/* The sizes of an exchange's rounds and buffers. The budget reserves this memory, the cost model
 * counts these rounds, and mpi/exec lays its buffers out by the same functions. */
#pragma once

#include "kernels/base/arena.h"
#include "mpi/plan/join_spec.h"
#include "mpi/plan/route.h"

/* The bytes that the executor's structures may take. It asserts this when it is compiled. */
enum {
    EXCHANGE_HEADER_BYTES = 512,
    EXCHANGE_THREAD_BYTES = 17920,
    EXCHANGE_SLOT_STATE_BYTES = 32,
    EXCHANGE_PEER_BYTES = 88,         /* the counts and offsets of MPI's calls */
    EXCHANGE_TRANSPORT_ARRAYS = 9,    /* how many of those ints are the transport's */
    EXCHANGE_RELAY_HEADER_BYTES = 16, /* before each message that is relayed */
};

/* The most that `overlapped` sends a peer in one call. Open MPI sends up to 64 KiB over TCP
 * eagerly, and a longer message only after its receiver, which may be computing, has answered. */
enum { EXCHANGE_PIECE_BYTES = 60 * 1024 };

/* Fills in the zeros. */
Schedule exchange_schedule(Schedule wanted, uint32_t nodes, bool one_host, const Machine *machine);

/* The size of an exchange's buffers. The same on every rank. */
typedef struct {
    Transport transport;
    int threads, peers_per_call;
    uint32_t nodes;
    uint32_t slots; /* that each thread fills; none if every row stays */
    bool is_broadcast;
    bool scans_in_stripes; /* as ScanOrder says; that costs time, and pays only on a network */
    size_t slot_bytes;
    size_t small_tuple_bytes; /* the most that a small tuple has; 0 for narrow rows */
    size_t inbox_bytes;       /* the most that can arrive from slots in a round */
    size_t oversized_bytes;   /* the widest row, if a slot cannot hold it; otherwise 0 */
    /* If not 0, a message has this many segments, each after a word with its length. Threads can
     * then divide tuples of different sizes among them without reading them first. */
    uint32_t segments;
} ExchangeShape;

/* What a message that is not empty has besides its rows. Traffic does not count it. */
static inline size_t exchange_framing_bytes(ExchangeShape shape) {
    return shape.segments * sizeof(uint64_t);
}

/* The shape for a route whose largest shard has `most_rows`. The buffers take only a small part
 * of the memory limit. */
ExchangeShape exchange_shape(const JoinSpec *spec, const Route *route, uint64_t most_rows);

/* All the memory of an exchange; and that of its channel, which is the sum of the next three:
 * the threads' slots, the buffers that MPI reads and writes, and the arrays that describe those. */
size_t exchange_bytes(ExchangeShape shape);
size_t exchange_channel_bytes(ExchangeShape shape);
size_t exchange_slots_bytes(ExchangeShape shape);
size_t exchange_buffer_bytes(ExchangeShape shape);
size_t exchange_transfer_bytes(uint32_t ranks);

/* A round's buffers are still in use while the next is prepared. */
static inline bool exchange_overlaps(ExchangeShape shape) {
    return shape.transport == TRANSPORT_OVERLAPPED;
}

/* The other threads consume a round's rows while the main one is blocked in the next transfer. */
static inline bool exchange_consumes_meanwhile(ExchangeShape shape) {
    return shape.threads > 1 && !exchange_overlaps(shape);
}

static inline size_t exchange_outboxes(ExchangeShape shape) {
    return exchange_overlaps(shape) ? 2 : 1;
}

static inline size_t exchange_inboxes(ExchangeShape shape) {
    return exchange_overlaps(shape) || exchange_consumes_meanwhile(shape) ? 2 : 1;
}

static inline size_t exchange_state_bytes(ExchangeShape shape) {
    return EXCHANGE_HEADER_BYTES + (size_t)shape.threads * EXCHANGE_THREAD_BYTES;
}

static inline size_t exchange_outbox_bytes(ExchangeShape shape) {
    return shape.slots *
           ((size_t)shape.threads * shape.slot_bytes + round_up(exchange_framing_bytes(shape), 64));
}

/* The most that one rank sends to another in a round. */
static inline size_t exchange_message_bytes(ExchangeShape shape) {
    return shape.inbox_bytes / (shape.nodes - 1);
}

/* Of each of the two buffers in which `by-host` relays messages. However uneven the hosts are, a
 * rank relays fewer than two messages for each rank. */
static inline size_t exchange_relay_bytes(ExchangeShape shape) {
    size_t message = EXCHANGE_RELAY_HEADER_BYTES + exchange_message_bytes(shape);
    return shape.transport == TRANSPORT_BY_HOST ? 2 * (size_t)shape.nodes * message : 0;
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
