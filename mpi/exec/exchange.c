/* Every thread routes rows until one of its slots is full, and a round of the channel then sends
 * them. What a round delivers is consumed during the next transfer, or else before it. A rank's own
 * rows never enter a buffer, and the buffers are small enough to stay in cache. Rounds and pauses
 * depend only on counts, so they are the same in every run. */
#include "mpi/exec/exchange.h"

#include "kernels/base/numbers.h"
#include "mpi/exec/arrivals.h"
#include "mpi/exec/sender.h"

struct Exchange {
    ExchangeShape shape;
    Sending sending;
    Arrivals waiting;
};

_Static_assert(sizeof(Exchange) <= EXCHANGE_HEADER_BYTES, "the budget reserves too little");
_Static_assert(sizeof(Sender) + sizeof(MorselShare) <= EXCHANGE_THREAD_BYTES,
               "the budget reserves too little");

/* Short tuples are read whole in any case, so reading their Rows as well would be a waste. */
static Partition source_of(const Rows *rows, const Route *route) {
    Partition source = rows_in_batches(rows);
    if (rows->are_packed && rows->count && route_has_short_tuples(route) && !route->filter &&
        route->passes == 1) {
        source.base = (const Row *)tuple_at(rows->rows[0].ref);
        source.fixed_bytes = route->fixed_bytes;
    }
    return source;
}

Exchange *exchange_open(const Cluster *cluster, Arena *arena, ExchangeShape shape, const Rows *rows,
                        const Route *route, RowConsumer stopped) {
    size_t threads = (size_t)shape.threads;
    char *block = arena_take(arena, exchange_state_bytes(shape), 1);
    Exchange *exchange = (Exchange *)block;
    *exchange = (Exchange){shape, .sending = {*route, source_of(rows, route), .stopped = stopped,
                                              .scans_in_stripes = shape.scans_in_stripes}};
    Sending *sending = &exchange->sending;
    sending->senders = (Sender *)(block + EXCHANGE_HEADER_BYTES);
    sending->morsels =
        morsels_open((MorselShare *)(sending->senders + threads), threads, sending->source.batches);
    sending->channel = shape.slots ? channel_open(cluster, arena, shape, &sending->route) : NULL;
    for (size_t thread = 0; thread < threads; thread++) {
        sender_open(&sending->senders[thread], sending);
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
    ArrivalQueue admitted;
    unsigned state;
} ExchangeRun;

static void admit_arrivals(ExchangeRun *run) {
    Arrivals *waiting = &run->exchange->waiting;
    const Route *route = &run->exchange->sending.route;
    ExchangeShape shape = run->exchange->shape;
    uint64_t tuples = route->format.has_tuples ? (uint64_t)(waiting->end - waiting->next) -
                                                     arrivals_framing_bytes(*waiting, shape)
                                               : 0;
    uint64_t cost = waiting->rows * run->receiver.row_bytes + tuples;
    if (cost > run->receiver.room) {
        run->state |= RANK_IS_FULL;
        return;
    }
    run->receiver.room -= cost;
    run->volume->rows += waiting->rows;
    run->volume->tuple_bytes += tuples;
    arrivals_queue(&run->admitted, *waiting, shape, route);
    *waiting = (Arrivals){0};
}

static void consume_arrivals(void *context) {
    ExchangeRun *run = context;
    RowConsumer consumer = run->receiver.arrived_rows;
    LINE_ALIGNED Row space[BATCH_ROWS];
    ClaimedRows claimed = {0};
    meter_enter(run->meter, run->receiver.phase);
    for (Batch batch; (batch = arrivals_next(&run->admitted, &claimed, space)).count;) {
        consumer.take(consumer.context, batch);
        channel_advance(run->exchange->sending.channel);
    }
}

static uint64_t room_in_own_rows(const ExchangeRun *run) {
    const Receiver *receiver = &run->receiver;
    return receiver->room / (receiver->row_bytes +
                             (receiver->partitioner ? run->exchange->shape.small_tuple_bytes : 0));
}

static void fill_slots(ExchangeRun *run) {
    const Sending *sending = &run->exchange->sending;
    uint64_t most_own_rows = run->state & RANK_IS_FULL ? 0 : room_in_own_rows(run);
    most_own_rows /= sending->morsels.may_steal ? 1 : sending->morsels.threads;
    uint64_t own_rows = 0;
    bool finished = true;
#pragma omp parallel for reduction(+ : own_rows) reduction(&& : finished)
    for (size_t thread = 0; thread < sending->morsels.threads; thread++) {
        Sender *sender = &sending->senders[thread];
        meter_enter(run->meter, run->receiver.phase);
        sender->own_count = 0;
        sender_fill(sender, most_own_rows);
        own_rows += sender->own_count;
        finished = finished && sender->finished;
    }
    uint64_t tuples = run->receiver.partitioner
                          ? partitioner_copied_bytes(run->receiver.partitioner, own_rows)
                          : 0;
    run->receiver.room -= own_rows * run->receiver.row_bytes + tuples;
    run->volume->tuple_bytes += tuples;
    run->volume->rows += own_rows;
    run->state |= finished ? 0 : RANK_IS_BUSY | (most_own_rows < BATCH_ROWS ? RANK_IS_FULL : 0);
}

/* If a receiver is full, the slots keep their rows. */
static void exchange_round(ExchangeRun *run) {
    Exchange *exchange = run->exchange;
    meter_enter_all(run->meter, PHASE_EXCHANGE);
    run->state =
        channel_round(exchange->sending.channel,
                      (Round){run->state, &exchange->waiting, run->traffic, consume_arrivals, run});
}

bool exchange_run(Exchange *exchange, Receiver receiver, Meter *meter, RowVolume *volume,
                  Traffic *traffic) {
    Sending *sending = &exchange->sending;
    ExchangeRun run = {exchange, receiver, meter, volume, traffic, .state = RANK_IS_BUSY};
    *volume = (RowVolume){0};
    sending->own_rows = receiver.own_rows;
    /* Where a run pauses must not depend on which thread was quicker. */
    sending->morsels.may_steal =
        sending->route.is_local && room_in_own_rows(&run) >= sending->source.rows + BATCH_ROWS;
    while (run.state == RANK_IS_BUSY) {
        run.state = 0;
        admit_arrivals(&run);
        if (run.admitted.next != run.admitted.end &&
            !exchange_consumes_meanwhile(exchange->shape)) {
#pragma omp parallel if (exchange->shape.threads > 1)
            consume_arrivals(&run);
        }
        fill_slots(&run);
        if (!sending->route.is_local) {
            exchange_round(&run);
        }
    }
    return run.state == 0;
}
