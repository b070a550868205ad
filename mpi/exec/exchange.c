/* A round has three steps. Every thread routes rows until one of its slots is full; the threads
 * copy their slots into one buffer, grouped by rank; and the main thread exchanges that buffer
 * with the other ranks. Meanwhile the other threads consume what the previous round delivered. A
 * rank's own rows never enter a buffer, and the buffers are small enough to stay in cache.
 *
 * Each round starts with every rank announcing whether it has more rows, and whether it has room
 * for more. So all ranks make the same calls in the same order, and none can wait for a message
 * that is not coming. Rounds and pauses depend only on counts, so they are the same in every
 * run. */
#include "mpi/exec/exchange.h"

#include "kernels/base/numbers.h"
#include "mpi/exec/sender.h"
#include "mpi/exec/transfer.h"

#include <omp.h>

/* Rows that have arrived and are yet to be consumed. */
typedef struct {
    char *next, *end;
    uint64_t rows;
} Arrivals;

struct Exchange {
    ExchangeShape shape;
    Sending sending;
    Transfer transfer;
    char *outboxes; /* the threads' slots */
    char *grouped;
    size_t *places; /* per thread and node, where its slot goes in `grouped` */
    char *inboxes[2];
    size_t rounds;
    Arrivals waiting;
};

_Static_assert(sizeof(Exchange) <= EXCHANGE_HEADER_BYTES, "the budget reserves too little");
_Static_assert(sizeof(Sender) <= EXCHANGE_THREAD_BYTES, "the budget reserves too little");
_Static_assert(sizeof(SendSlot) <= EXCHANGE_SLOT_STATE_BYTES, "the budget reserves too little");

Exchange *exchange_open(const Cluster *cluster, Arena *arena, ExchangeShape shape, const Rows *rows,
                        const Route *route, RowConsumer stopped) {
    size_t threads = (size_t)shape.threads;
    size_t extra = exchange_is_double_buffered(shape);
    char *block = arena_take(arena, exchange_buffer_bytes(shape), 1);
    Exchange *exchange = (Exchange *)block;
    *exchange =
        (Exchange){shape,
                   {*route, rows_in_batches(rows), .stopped = stopped, .sender_count = threads},
                   .outboxes = block + exchange_state_bytes(shape)};
    exchange->sending.senders = (Sender *)(block + EXCHANGE_HEADER_BYTES);
    exchange->grouped = exchange->outboxes + extra * exchange_outbox_bytes(shape);
    exchange->inboxes[0] = exchange->grouped + exchange_outbox_bytes(shape);
    exchange->inboxes[1] = exchange->inboxes[0] + extra * shape.inbox_bytes;
    SendSlot *slots = (SendSlot *)(exchange->inboxes[1] + shape.inbox_bytes);
    exchange->places = (size_t *)(slots + threads * exchange_slots_per_thread(shape));
    for (size_t thread = 0; thread < threads; thread++) {
        sender_open(&exchange->sending.senders[thread], &exchange->sending,
                    slots + thread * exchange_slots_per_thread(shape),
                    exchange->outboxes + thread * shape.slots * shape.slot_bytes, shape.slot_bytes);
    }
    if (shape.slots) {
        exchange->transfer = transfer_open(cluster, shape.peers_per_call, arena);
        exchange->transfer.send.items = exchange->grouped;
    }
    return exchange;
}

/* One call of exchange_run. */
typedef struct {
    Exchange *exchange;
    Receiver receiver; /* its room goes down */
    Meter *meter;
    RowVolume *volume;
    Traffic *traffic;
    Arrivals admitted;
    unsigned state;
} ExchangeRun;

static void admit_arrivals(ExchangeRun *run) {
    Arrivals *waiting = &run->exchange->waiting;
    uint64_t tuples = run->exchange->sending.route.format.has_tuples
                          ? (uint64_t)(waiting->end - waiting->next)
                          : 0;
    uint64_t cost = waiting->rows * run->receiver.row_bytes + tuples;
    if (cost > run->receiver.room) {
        run->state |= RANK_IS_FULL;
        return;
    }
    run->receiver.room -= cost;
    run->volume->rows += waiting->rows;
    run->volume->tuple_bytes += tuples;
    run->admitted = *waiting;
    *waiting = (Arrivals){0};
}

/* The next rows of those that arrived. Only a tuple's header tells where the next one starts. */
static Batch claim_arrivals(Arrivals *arrivals, bool has_tuples, Row *space) {
    Batch batch = batch_of(space, 0);
#pragma omp critical(arrivals)
    {
        batch.count = min_u64(arrivals->rows, BATCH_ROWS);
        arrivals->rows -= batch.count;
        for (size_t i = 0; has_tuples && i < batch.count; i++) {
            __builtin_prefetch(arrivals->next + 1024);
            space[i] = tuple_row((const Tuple *)arrivals->next);
            arrivals->next += tuple_bytes((const Tuple *)arrivals->next);
        }
        if (!has_tuples && batch.count) {
            batch.rows = (const Row *)arrivals->next;
            arrivals->next += batch.count * sizeof(Row);
            batch.ahead = (const Row *)arrivals->next;
        }
    }
    return batch;
}

static void consume_arrivals(ExchangeRun *run) {
    RowConsumer consumer = run->receiver.arrived_rows;
    bool has_tuples = run->exchange->sending.route.format.has_tuples;
    Row space[BATCH_ROWS];
    meter_enter(run->meter, run->receiver.phase);
    for (Batch batch; (batch = claim_arrivals(&run->admitted, has_tuples, space)).count;) {
        consumer.take(consumer.context, batch);
    }
}

static uint64_t room_in_own_rows(const ExchangeRun *run) {
    const Receiver *receiver = &run->receiver;
    return receiver->room /
           (receiver->row_bytes +
            (receiver->own_tuple_bytes ? run->exchange->shape.small_tuple_bytes : 0));
}

static void fill_slots(ExchangeRun *run) {
    const Sending *sending = &run->exchange->sending;
    uint64_t most_own_rows = run->state & RANK_IS_FULL ? 0 : room_in_own_rows(run);
    most_own_rows /= sending->may_steal ? 1 : sending->sender_count;
    uint64_t own_rows = 0;
    bool finished = true;
#pragma omp parallel for reduction(+ : own_rows) reduction(&& : finished)
    for (size_t thread = 0; thread < sending->sender_count; thread++) {
        Sender *sender = &sending->senders[thread];
        meter_enter(run->meter, run->receiver.phase);
        sender->own_count = 0;
        sender_fill(sender, most_own_rows);
        own_rows += sender->own_count;
        finished = finished && sender->finished;
    }
    uint64_t tuples =
        run->receiver.own_tuple_bytes ? atomic_exchange(run->receiver.own_tuple_bytes, 0) : 0;
    run->receiver.room -= own_rows * run->receiver.row_bytes + tuples;
    run->volume->tuple_bytes += tuples;
    run->volume->rows += own_rows;
    run->state |= finished ? 0 : RANK_IS_BUSY | (most_own_rows < BATCH_ROWS ? RANK_IS_FULL : 0);
}

/* The slot that a thread fills for a rank; NULL for the rank itself. */
static SendSlot *slot_for(const Exchange *exchange, size_t thread, uint32_t rank) {
    const Route *route = &exchange->sending.route;
    SendSlot *slots = exchange->sending.senders[thread].slots;
    return rank == route->home ? NULL : &slots[route->way == ROUTE_BROADCAST ? route->home : rank];
}

/* Sets what goes to each rank, and returns whether anything does. In a broadcast, all peers get the
 * same rows. */
static bool lay_out_messages(Exchange *exchange) {
    const Route *route = &exchange->sending.route;
    Transfer *transfer = &exchange->transfer;
    size_t place = 0;
    size_t total = 0;
    for (uint32_t rank = 0; rank < exchange->shape.nodes; rank++) {
        const SendSlot *first = slot_for(exchange, 0, rank);
        if (!first) {
            continue;
        }
        bool in_place =
            !exchange_is_double_buffered(exchange->shape) || route->way == ROUTE_BROADCAST;
        size_t start = place = in_place ? (size_t)(first->start - exchange->outboxes) : place;
        size_t tuples = 0;
        for (size_t thread = 0; thread < exchange->sending.sender_count; thread++) {
            const SendSlot *slot = slot_for(exchange, thread, rank);
            exchange->places[thread * exchange->shape.nodes + rank] = place;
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
static void group_slots(const Exchange *exchange, size_t thread) {
    for (uint32_t rank = 0; rank < exchange->shape.nodes; rank++) {
        SendSlot *slot = slot_for(exchange, thread, rank);
        if (slot && exchange_is_double_buffered(exchange->shape)) {
            memcpy(exchange->grouped + exchange->places[thread * exchange->shape.nodes + rank],
                   slot->start, (size_t)(slot->next - slot->start));
        }
        if (slot) {
            *slot = (SendSlot){slot->start, slot->start, slot->end, 0};
        }
    }
}

static void transfer(ExchangeRun *run) {
    Exchange *exchange = run->exchange;
    char *inbox = exchange->inboxes[exchange->rounds++ % 2];
    Transferred done = transfer_rows(&exchange->transfer, inbox);
    exchange->waiting = (Arrivals){inbox, inbox + done.bytes_received, done.rows};
    run->traffic->bytes_sent += done.bytes_sent;
    run->traffic->bytes_received += done.bytes_received;
    run->traffic->unfilled_bytes +=
        done.largest_message * (exchange->shape.nodes - 1) - done.bytes_sent;
}

/* Sets the run's state to the OR of all ranks' states. If a receiver is full, the slots keep
 * their rows. */
static void exchange_round(ExchangeRun *run) {
    Exchange *exchange = run->exchange;
    meter_enter_all(run->meter, PHASE_EXCHANGE);
    run->state |= lay_out_messages(exchange) ? RANK_IS_BUSY : 0;
    run->state = transfer_announce(&exchange->transfer, run->state);
#pragma omp parallel
    {
        if (run->state == RANK_IS_BUSY) {
#pragma omp for
            for (size_t thread = 0; thread < exchange->sending.sender_count; thread++) {
                group_slots(exchange, thread);
            }
#pragma omp master
            transfer(run);
        }
        consume_arrivals(run);
    }
}

bool exchange_run(Exchange *exchange, Receiver receiver, Meter *meter, RowVolume *volume,
                  Traffic *traffic) {
    Sending *sending = &exchange->sending;
    ExchangeRun run = {exchange, receiver, meter, volume, traffic, .state = RANK_IS_BUSY};
    *volume = (RowVolume){0};
    sending->own_rows = receiver.own_rows;
    /* Where a run pauses must not depend on which thread was quicker. */
    sending->may_steal =
        sending->route.is_local && room_in_own_rows(&run) >= sending->source.rows + BATCH_ROWS;
    while (run.state == RANK_IS_BUSY) {
        run.state = 0;
        admit_arrivals(&run);
        if (!exchange_is_double_buffered(exchange->shape)) {
            consume_arrivals(&run);
        }
        fill_slots(&run);
        if (!sending->route.is_local) {
            exchange_round(&run);
        }
    }
    return run.state == 0;
}
