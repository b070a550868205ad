/* A prediction runs the same operators as a real run, for one node after another. So at an exchange
 * it routes all nodes' rows first, and stores each node's until it is that node's turn. */
#include "mpi/query/operators/exchange.h"

#include <omp.h>
#include <stdlib.h>

typedef struct {
    VectorStream stream;
    Router router;
    StoredRows *stored; /* NULL for a broadcast, whose rows are only counted here */
    ThreadCount *sent;
    uint64_t *received; /* per thread and node */
    uint64_t broadcast_rows;
} PredictedExchange;

static void send_rows(void *context, Vectors vectors, const uint32_t *listed, const uint32_t *nodes,
                      size_t count) {
    const PredictedExchange *exchange = context;
    size_t thread = (size_t)omp_get_thread_num();
    exchange->sent[thread].count += count;
    if (exchange->stored) {
        stored_rows_add(exchange->stored, vectors, listed, nodes, count);
        for (size_t i = 0; i < count; i++) {
            exchange->received[thread * exchange->stream.run->nodes + nodes[i]]++;
        }
    }
}

static void add_traffic(const PredictedExchange *exchange, Push push, uint64_t sent,
                        uint64_t received) {
    const ExchangeSpec *spec = exchange->router.spec;
    Traffic *traffic =
        &query_work(exchange->stream.run->result, spec->number, push.node)->work.traffic;
    uint64_t row_bytes = push.purpose == PUSH_SAMPLE ? 0 : exchange->stream.width * sizeof(Word);
    traffic->bytes_sent += sent * row_bytes;
    traffic->bytes_received += received * row_bytes;
}

/* Returns how many of the node's rows leave it. */
static uint64_t route_node(PredictedExchange *exchange, Push push) {
    router_start(&exchange->router, push.node);
    router_push(&exchange->router, push);
    return thread_counts_take(exchange->stream.run, exchange->sent);
}

static void route_all(VectorStream *stream, Push push, StoredRows *stored) {
    PredictedExchange *exchange = (PredictedExchange *)stream;
    const QueryExecution *run = stream->run;
    exchange->stored = stored;
    exchange->received = memory_new(execution_threads(run) * run->nodes, sizeof(uint64_t));
    push.consumer = stored_rows_consumer(stored);
    for (push.node = 0; push.node < run->nodes; push.node++) {
        add_traffic(exchange, push, route_node(exchange, push), 0);
    }
    for (size_t i = 0; i < execution_threads(run) * run->nodes; i++) {
        push.node = (uint32_t)(i % run->nodes);
        add_traffic(exchange, push, 0, exchange->received[i]);
    }
    free(exchange->received);
}

/* Each node is charged for receiving all the rows but its own. */
static void push_broadcast(VectorStream *stream, Push push) {
    PredictedExchange *exchange = (PredictedExchange *)stream;
    uint32_t nodes = stream->run->nodes;
    uint64_t rows = route_node(exchange, push);
    exchange->broadcast_rows = (push.node ? exchange->broadcast_rows : 0) + rows;
    add_traffic(exchange, push, rows * (nodes - 1), -rows);
    if (push.node + 1 == nodes) {
        for (push.node = 0; push.node < nodes; push.node++) {
            add_traffic(exchange, push, 0, exchange->broadcast_rows);
        }
    }
}

static void broadcast_all(VectorStream *stream, Push push, StoredRows *stored) {
    stored_rows_replicate(stored);
    push.consumer = stored_rows_consumer(stored);
    stream_drain(stream, push);
}

static void count_buffers(const PredictedExchange *exchange, int64_t sign) {
    for (uint32_t node = 0; node < exchange->stream.run->nodes; node++) {
        execution_predict_held(exchange->stream.run, node,
                               sign *
                                   (int64_t)exchange_channel_bytes(exchange->router.spec->shape));
    }
}

static void close_predicted(VectorStream *stream) {
    count_buffers((PredictedExchange *)stream, -1);
}

VectorStream *exchange_predicted(VectorStream *input, const ExchangeSpec *spec) {
    QueryExecution *run = input->run;
    PredictedExchange *exchange = execution_take(run, sizeof *exchange);
    *exchange = (PredictedExchange){stream_after(input, push_broadcast),
                                    router_open(input, spec, send_rows, exchange),
                                    .sent = thread_counts_open(run)};
    exchange->stream.close = close_predicted;
    exchange->stream.stored_rows = NULL;
    count_buffers(exchange, 1);
    if (!plan_copies_all(spec->plan, spec->side)) {
        return stream_node_by_node(&exchange->stream, route_all);
    }
    return spec->is_built_on ? &exchange->stream
                             : stream_node_by_node(&exchange->stream, broadcast_all);
}
