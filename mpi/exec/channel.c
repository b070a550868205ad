/* With several threads, they first copy their slots into one buffer, grouped by rank, and the main
 * thread then exchanges that buffer with the other ranks. */
#include "mpi/exec/channel.h"

#include "kernels/base/numbers.h"
#include "mpi/exec/transfer.h"

struct Channel {
    ExchangeShape shape;
    const Route *route;
    Transfer transfer;
    SendSlot *slots;
    char *outboxes; /* the threads' slots */
    char *grouped;
    size_t *places; /* per thread and node, where its slot goes in `grouped` */
    char *inboxes[2];
    size_t rounds;
};

_Static_assert(sizeof(Channel) <= EXCHANGE_HEADER_BYTES, "the budget reserves too little");
_Static_assert(sizeof(SendSlot) <= EXCHANGE_SLOT_STATE_BYTES, "the budget reserves too little");

SendSlot *channel_slots(const Channel *channel, size_t thread) {
    return channel->slots + thread * exchange_slots_per_thread(channel->shape);
}

/* The slot that a thread fills for a rank; NULL for the rank itself. */
static SendSlot *slot_for(const Channel *channel, size_t thread, uint32_t rank) {
    const Route *route = channel->route;
    SendSlot *slots = channel_slots(channel, thread);
    return rank == route->home ? NULL : &slots[route->way == ROUTE_BROADCAST ? route->home : rank];
}

/* Sets what goes to each rank, and returns whether anything does. In a broadcast, all peers get the
 * same rows. */
static bool lay_out_messages(Channel *channel) {
    const Route *route = channel->route;
    Transfer *transfer = &channel->transfer;
    size_t place = 0;
    size_t total = 0;
    for (uint32_t rank = 0; rank < channel->shape.nodes; rank++) {
        const SendSlot *first = slot_for(channel, 0, rank);
        if (!first) {
            continue;
        }
        bool in_place =
            !exchange_is_double_buffered(channel->shape) || route->way == ROUTE_BROADCAST;
        size_t start = place = in_place ? (size_t)(first->start - channel->outboxes) : place;
        size_t tuples = 0;
        for (size_t thread = 0; thread < (size_t)channel->shape.threads; thread++) {
            const SendSlot *slot = slot_for(channel, thread, rank);
            channel->places[thread * channel->shape.nodes + rank] = place;
            place += (size_t)(slot->next - slot->start);
            tuples += slot->tuples;
        }
        transfer->send.offsets[rank] = (int)(start / sizeof(uint64_t));
        transfer->send.counts[rank] = (int)((place - start) / sizeof(uint64_t));
        transfer->send_rows[rank] =
            (int)(route->format.has_tuples ? tuples : (place - start) / sizeof(Row));
        total += place - start;
    }
    return total > 0;
}

/* Empties a thread's slots into the buffer that is sent. */
static void group_slots(const Channel *channel, size_t thread) {
    for (uint32_t rank = 0; rank < channel->shape.nodes; rank++) {
        SendSlot *slot = slot_for(channel, thread, rank);
        if (slot && exchange_is_double_buffered(channel->shape)) {
            memcpy(channel->grouped + channel->places[thread * channel->shape.nodes + rank],
                   slot->start, (size_t)(slot->next - slot->start));
        }
        if (slot) {
            *slot = (SendSlot){slot->start, slot->start, slot->end, 0};
        }
    }
}

static void open_slots(const Channel *channel, size_t thread) {
    ExchangeShape shape = channel->shape;
    char *start = channel->outboxes + thread * shape.slots * shape.slot_bytes;
    for (uint32_t rank = 0; rank < shape.nodes; rank++) {
        SendSlot *slot = slot_for(channel, thread, rank);
        if (slot) {
            *slot = (SendSlot){start, start, start + shape.slot_bytes, 0};
            start += shape.slots > 1 ? shape.slot_bytes : 0;
        }
    }
}

Channel *channel_open(const Cluster *cluster, Arena *arena, ExchangeShape shape,
                      const Route *route) {
    size_t threads = (size_t)shape.threads;
    size_t slots = threads * exchange_slots_per_thread(shape);
    size_t extra = exchange_is_double_buffered(shape);
    char *block = arena_take(arena, exchange_buffer_bytes(shape), 1);
    Channel *channel = (Channel *)block;
    *channel = (Channel){shape, route, transfer_open(cluster, shape.peers_per_call, arena),
                         .outboxes = block + EXCHANGE_HEADER_BYTES};
    channel->grouped = channel->outboxes + extra * exchange_outbox_bytes(shape);
    channel->inboxes[0] = channel->grouped + exchange_outbox_bytes(shape);
    channel->inboxes[1] = channel->inboxes[0] + extra * shape.inbox_bytes;
    channel->slots = memset(channel->inboxes[1] + shape.inbox_bytes, 0, slots * sizeof(SendSlot));
    channel->places = (size_t *)(channel->slots + slots);
    channel->transfer.send.items = channel->grouped;
    for (size_t thread = 0; thread < threads; thread++) {
        open_slots(channel, thread);
    }
    return channel;
}

static void transfer(Channel *channel, Round round) {
    char *inbox = channel->inboxes[channel->rounds++ % 2];
    Transferred done = transfer_rows(&channel->transfer, inbox);
    *round.arrivals = (Arrivals){inbox, inbox + done.bytes_received, done.rows};
    round.traffic->bytes_sent += done.bytes_sent;
    round.traffic->bytes_received += done.bytes_received;
    round.traffic->unfilled_bytes +=
        done.largest_message * (channel->shape.nodes - 1) - done.bytes_sent;
}

unsigned channel_round(Channel *channel, Round round) {
    unsigned own = round.state | (lay_out_messages(channel) ? RANK_IS_BUSY : 0);
    unsigned state = transfer_announce(&channel->transfer, own);
#pragma omp parallel
    {
        if (state == RANK_IS_BUSY) {
#pragma omp for
            for (size_t thread = 0; thread < (size_t)channel->shape.threads; thread++) {
                group_slots(channel, thread);
            }
#pragma omp master
            transfer(channel, round);
        }
        if (round.meanwhile) {
            round.meanwhile(round.context);
        }
    }
    return state;
}
