/* The threads first copy their slots into one buffer, grouped by rank, and the main thread then
 * exchanges that buffer with the other ranks.
 *
 * Even one thread copies. A buffer that has been sent is in the cache of another core, from which
 * a long copy takes it back much faster than the stores of single rows do. */
#include "mpi/exec/channel.h"

#include "kernels/base/numbers.h"
#include "mpi/exec/arrivals.h"

#include <omp.h>

struct Channel {
    const Route *route;
    Transfer transfer;
    SendSlot *slots;
    size_t *places; /* per thread and node, where its slot goes in that node's message */
    OversizedRow *oversized;
    unsigned advances;
};

_Static_assert(sizeof(Channel) <= EXCHANGE_HEADER_BYTES, "the budget reserves too little");
_Static_assert(sizeof(SendSlot) <= EXCHANGE_SLOT_STATE_BYTES &&
                   sizeof(OversizedRow) <= EXCHANGE_SLOT_STATE_BYTES,
               "the budget reserves too little");

SendSlot *channel_slots(const Channel *channel, size_t thread) {
    return channel->slots + thread * exchange_slots_per_thread(channel->transfer.shape);
}

OversizedRow *channel_oversized(const Channel *channel, size_t thread) {
    return &channel->oversized[thread];
}

/* Over TCP each call of MPI is a system call, which would cost as much as a batch. */
void channel_advance(Channel *channel) {
    enum { BATCHES_PER_CALL = 32 };
    if (omp_get_thread_num() == 0 && ++channel->advances % BATCHES_PER_CALL == 0) {
        transfer_advance(channel->transfer.cluster);
    }
}

/* The slot that a thread fills for a rank; NULL for the rank itself. */
static SendSlot *slot_for(const Channel *channel, size_t thread, uint32_t rank) {
    const Route *route = channel->route;
    SendSlot *slots = channel_slots(channel, thread);
    return rank == route->home ? NULL : &slots[route->way == ROUTE_BROADCAST ? route->home : rank];
}

/* A slot's tuples are counted only if its bytes do not tell. */
static size_t rows_in(const Route *route, size_t bytes, size_t counted) {
    return route_has_short_tuples(route) ? bytes / route->fixed_bytes
           : route->format.has_tuples    ? counted
                                         : bytes / sizeof(Row);
}

static size_t *place_of(const Channel *channel, size_t thread, uint32_t rank) {
    return &channel->places[rank * (size_t)channel->transfer.shape.threads + thread];
}

/* The first of the threads whose slots make up a segment. */
static size_t segment_start(ExchangeShape shape, size_t segment) {
    return share_start((size_t)shape.threads, segment, shape.segments);
}

static void lay_out_message(Channel *channel, uint32_t rank) {
    Transfer *transfer = &channel->transfer;
    ExchangeShape shape = transfer->shape;
    size_t bytes = 0;
    size_t tuples = 0;
    size_t segments = 0;
    for (size_t thread = 0; thread < (size_t)shape.threads; thread++) {
        const SendSlot *slot = slot_for(channel, thread, rank);
        segments += segments < shape.segments && thread == segment_start(shape, segments);
        *place_of(channel, thread, rank) = bytes + segments * sizeof(uint64_t);
        bytes += (size_t)(slot->next - slot->start);
        tuples += slot->tuples;
    }
    transfer->current.send.counts[rank] = (int)(bytes / sizeof(uint64_t) + (bytes ? segments : 0));
    transfer->send_rows[rank] = (int)rows_in(channel->route, bytes, tuples);
}

static void write_segment_lengths(const Channel *channel, uint32_t rank) {
    ExchangeShape shape = channel->transfer.shape;
    Messages send = channel->transfer.current.send;
    uint64_t *message = (uint64_t *)send.items + send.offsets[rank];
    size_t end = (size_t)send.counts[rank];
    for (size_t segment = end ? shape.segments : 0; segment-- > 0;) {
        size_t first = *place_of(channel, segment_start(shape, segment), rank) / sizeof(uint64_t);
        message[first - 1] = (end - first) * sizeof(uint64_t);
        end = first - 1;
    }
}

/* Whether a loop over every thread's slots is worth waking the threads for. */
static bool has_many_slots(ExchangeShape shape) {
    return shape.threads > 1 && (size_t)shape.threads * shape.nodes > 1024;
}

/* Sets what goes to each rank, and returns whether anything does. In a broadcast, all peers get the
 * same rows. */
static bool lay_out_messages(Channel *channel) {
    ExchangeShape shape = channel->transfer.shape;
    Messages send = channel->transfer.current.send;
#pragma omp parallel for if (has_many_slots(shape))
    for (uint32_t rank = 0; rank < shape.nodes; rank++) {
        if (slot_for(channel, 0, rank)) {
            lay_out_message(channel, rank);
        }
    }
    int words = 0;
    for (uint32_t rank = 0; rank < shape.nodes; rank++) {
        if (slot_for(channel, 0, rank)) {
            send.offsets[rank] = shape.is_broadcast ? 0 : words;
            words = send.offsets[rank] + send.counts[rank];
            write_segment_lengths(channel, rank);
        }
    }
    return words > 0;
}

/* Empties a thread's slots into the buffer that is sent. */
static void group_slots(const Channel *channel, size_t thread) {
    Messages send = channel->transfer.current.send;
    for (uint32_t rank = 0; rank < channel->transfer.shape.nodes; rank++) {
        SendSlot *slot = slot_for(channel, thread, rank);
        if (slot) {
            char *message = (char *)((uint64_t *)send.items + send.offsets[rank]);
            memcpy(message + *place_of(channel, thread, rank), slot->start,
                   (size_t)(slot->next - slot->start));
            slot->next = slot->start;
            slot->tuples = 0;
        }
    }
}

static void open_slots(const Channel *channel, size_t thread, char *space) {
    ExchangeShape shape = channel->transfer.shape;
    memset(channel_slots(channel, thread), 0, exchange_slots_per_thread(shape) * sizeof(SendSlot));
    char *start = space + thread * shape.slots * shape.slot_bytes;
    for (uint32_t rank = 0; rank < shape.nodes; rank++) {
        SendSlot *slot = slot_for(channel, thread, rank);
        if (slot) {
            *slot = (SendSlot){start, start, start + shape.slot_bytes, 0};
            start += shape.is_broadcast ? 0 : shape.slot_bytes;
        }
    }
}

Channel *channel_open(const Cluster *cluster, Arena *arena, ExchangeShape shape,
                      const Route *route) {
    size_t threads = (size_t)shape.threads;
    size_t slots = threads * exchange_slots_per_thread(shape);
    char *buffers = arena_take(arena, exchange_buffer_bytes(shape), 1);
    char *block = arena_take(arena, exchange_slots_bytes(shape), 1);
    Channel *channel = (Channel *)block;
    *channel = (Channel){route, .transfer = transfer_open(cluster, shape, arena, buffers)};
    char *space = block + EXCHANGE_HEADER_BYTES;
    channel->slots = (SendSlot *)(space + exchange_outbox_bytes(shape));
    channel->oversized = memset(channel->slots + slots, 0, threads * sizeof(OversizedRow));
    channel->places = (size_t *)(channel->oversized + threads);
#pragma omp parallel for if (has_many_slots(shape))
    for (size_t thread = 0; thread < threads; thread++) {
        open_slots(channel, thread, space);
    }
    return channel;
}

static OversizedRow *next_oversized(const Channel *channel) {
    return oversized_next(channel->oversized, (size_t)channel->transfer.shape.threads);
}

static void move_rows(Channel *channel, Round round, unsigned state) {
    Transfer *transfer = &channel->transfer;
    *round.arrivals = transfer_rows(transfer, round.traffic);
    round.traffic->bytes_received -= arrivals_framing_bytes(*round.arrivals, transfer->shape);
    if (state & RANK_HAS_OVERSIZED) {
        oversized_send(transfer->cluster, transfer->shape, next_oversized(channel), round.arrivals,
                       round.traffic);
    }
}

unsigned channel_round(Channel *channel, Round round) {
    ExchangeShape shape = channel->transfer.shape;
    unsigned own = round.state | (lay_out_messages(channel) ? RANK_IS_BUSY : 0) |
                   (next_oversized(channel) ? RANK_IS_BUSY | RANK_HAS_OVERSIZED : 0);
    unsigned state = transfer_announce(&channel->transfer, own);
#pragma omp parallel if (shape.threads > 1)
    {
        if (round_moves_rows(state)) {
#pragma omp for
            for (int thread = 0; thread < shape.threads; thread++) {
                group_slots(channel, (size_t)thread);
            }
#pragma omp master
            move_rows(channel, round, state);
        }
        if (round.meanwhile) {
            round.meanwhile(round.context);
        }
    }
    return state & (RANK_IS_BUSY | RANK_IS_FULL);
}
