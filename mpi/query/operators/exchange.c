/* A vector cannot be turned back once it has been pushed. So the rows that find their slot full
 * wait in a backlog, and their thread pauses until a round has made room for them. */
#include "mpi/query/operators/exchange.h"

#include "kernels/base/heartbeat.h"
#include "kernels/base/numbers.h"
#include "mpi/exec/channel.h"
#include "mpi/exec/transfer.h"
#include "mpi/query/pipeline.h"

#include <stdlib.h>

/* One thread's waiting rows, each after a word with its node. */
typedef struct {
    _Alignas(64) LIST(Word) words;
} Backlog;

typedef struct {
    VectorStream stream;
    Router router;
    void *block; /* the channel's memory */
    Channel *channel;
    Backlog *backlogs;
    bool is_sample;
    const Word *arrived;
    size_t arrived_rows;
    _Alignas(64) atomic_size_t consumed_rows;
} ExchangeStream;

/* NULL if the slot is full. */
static inline Word *take_place(SendSlot *slot, size_t bytes) {
    char *place = slot->next;
    bool fits = bytes <= (size_t)(slot->end - place);
    slot->next += fits ? bytes : 0;
    return fits ? (Word *)place : NULL;
}

/* In a broadcast, or from sorted rows, a whole vector goes to one slot. Moving its cursor row by
 * row would make each wait for the one before. */
static bool send_together(SendSlot *slots, Vectors vectors, size_t width, const uint32_t *listed,
                          const uint32_t *nodes, size_t count) {
    uint32_t differences = 0;
    for (size_t i = 0; i < count; i++) {
        differences |= nodes[i] ^ nodes[0];
    }
    size_t bytes = count * width * sizeof(Word);
    Word *rows = differences ? NULL : take_place(&slots[nodes[0]], bytes);
    if (rows) {
        vectors_to_rows(vectors, width, listed, count, rows);
    }
    return rows;
}

static void send_rows(void *context, Vectors vectors, const uint32_t *listed, const uint32_t *nodes,
                      size_t count) {
    const ExchangeStream *exchange = context;
    size_t thread = (size_t)omp_get_thread_num();
    size_t width = exchange->stream.width;
    SendSlot *slots = channel_slots(exchange->channel, thread);
    channel_advance(exchange->channel);
    if (send_together(slots, vectors, width, listed, nodes, count)) {
        return;
    }
    Word *places[VECTOR_ROWS];
    size_t waiting = 0;
    for (size_t i = 0; i < count; i++) {
        places[i] = take_place(&slots[nodes[i]], width * sizeof(Word));
        waiting += !places[i];
    }
    if (waiting) {
        Backlog *backlog = &exchange->backlogs[thread];
        backlog->words.items =
            memory_grow(backlog->words.items, &backlog->words.capacity,
                        backlog->words.count + waiting * (1 + width), sizeof(Word));
        for (size_t i = 0; i < count; i++) {
            if (!places[i]) {
                backlog->words.items[backlog->words.count] = nodes[i];
                places[i] = backlog->words.items + backlog->words.count + 1;
                backlog->words.count += 1 + width;
            }
        }
        pipeline_pause(exchange->stream.run);
    }
    vectors_scatter(vectors, width, listed, count, places);
}

/* Returns whether any rows still wait. */
static bool send_backlog(const ExchangeStream *exchange, size_t thread) {
    Backlog *backlog = &exchange->backlogs[thread];
    SendSlot *slots = channel_slots(exchange->channel, thread);
    size_t width = exchange->stream.width;
    size_t kept = 0;
    for (size_t at = 0; at < backlog->words.count; at += 1 + width) {
        const Word *row = backlog->words.items + at;
        Word *place = take_place(&slots[row[0]], width * sizeof(Word));
        if (place) {
            memcpy(place, row + 1, width * sizeof(Word));
        } else {
            memmove(backlog->words.items + kept, row, (1 + width) * sizeof(Word));
            kept += 1 + width;
        }
    }
    backlog->words.count = kept;
    return kept > 0;
}

static bool has_arrivals(const ExchangeStream *exchange) {
    return exchange->consumed_rows < exchange->arrived_rows;
}

static bool resume(void *context) {
    ExchangeStream *exchange = context;
    const QueryExecution *run = exchange->stream.run;
    size_t thread = (size_t)omp_get_thread_num();
    size_t width = exchange->stream.width;
    for (size_t first; !pipeline_is_paused(run) &&
                       (first = atomic_fetch_add(&exchange->consumed_rows, VECTOR_ROWS)) <
                           exchange->arrived_rows;) {
        vectors_push(exchange->router.own_rows,
                     vectors_of_rows(exchange->arrived + first * width, width,
                                     min_u64(exchange->arrived_rows - first, VECTOR_ROWS),
                                     &exchange->router.buffers[thread]));
        channel_advance(exchange->channel);
        heartbeat();
    }
    if (send_backlog(exchange, thread)) {
        pipeline_pause(run);
    }
    return pipeline_is_paused(run);
}

static bool take_round(void *context, bool is_busy) {
    ExchangeStream *exchange = context;
    unsigned own = (is_busy ? RANK_IS_BUSY : 0) | (has_arrivals(exchange) ? RANK_IS_FULL : 0);
    Arrivals arrivals = {0};
    /* A sample's traffic is the planner's, as in a join of two tables. */
    Traffic of_sample = {0};
    Work *work = &query_work(exchange->stream.run->result, exchange->router.spec->number, 0)->work;
    const Cluster *cluster = exchange->stream.run->cluster;
    uint64_t *watched = transfer_watch(cluster, NULL);
    transfer_watch(cluster, exchange->is_sample ? NULL : watched);
    unsigned state = channel_round(
        exchange->channel,
        (Round){own, &arrivals, .traffic = exchange->is_sample ? &of_sample : &work->traffic});
    transfer_watch(cluster, watched);
    if (arrivals.next != arrivals.end) {
        exchange->arrived = (const Word *)arrivals.next;
        exchange->arrived_rows =
            (size_t)(arrivals.end - arrivals.next) / sizeof(Word) / exchange->stream.width;
        exchange->consumed_rows = 0;
    }
    return state != 0;
}

static void push_exchanged(VectorStream *stream, Push push) {
    ExchangeStream *exchange = (ExchangeStream *)stream;
    Router *router = &exchange->router;
    const ExchangeSpec *spec = router->spec;
    router_start(router, push.node);
    Pausable pausable = {resume, take_round, exchange, spec->number, push.pausable};
    if (spec->shape.slots) {
        Arena view = {.base = exchange->block, .capacity = exchange_channel_bytes(spec->shape)};
        exchange->channel = channel_open(stream->run->cluster, &view, spec->shape,
                                         router->keyed.is_local ? &router->nulls : &router->keyed);
        exchange->is_sample = push.purpose == PUSH_SAMPLE;
        push.pausable = &pausable;
    }
    router_push(router, push);
}

static void close_exchanged(VectorStream *stream) {
    const ExchangeStream *exchange = (ExchangeStream *)stream;
    execution_return(stream->run, exchange->block,
                     exchange_channel_bytes(exchange->router.spec->shape));
    for (size_t thread = 0; thread < execution_threads(stream->run); thread++) {
        free(exchange->backlogs[thread].words.items);
    }
}

VectorStream *exchange_stream(VectorStream *input, const ExchangeSpec *spec) {
    QueryExecution *run = input->run;
    if (!spec->shape.slots && !spec->plan->inputs[spec->side].filter_words && spec->passes == 1) {
        return input;
    }
    if (run->predicts && spec->shape.slots) {
        return exchange_predicted(input, spec);
    }
    ExchangeStream *exchange = execution_take(run, sizeof *exchange);
    *exchange = (ExchangeStream){
        stream_after(input, push_exchanged), router_open(input, spec, send_rows, exchange),
        execution_borrow(run, exchange_channel_bytes(spec->shape)),
        .backlogs = execution_take(run, execution_threads(run) * sizeof(Backlog))};
    exchange->stream.close = close_exchanged;
    exchange->stream.stored_rows = NULL;
    return &exchange->stream;
}
