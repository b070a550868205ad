#include "mpi/query/stream.h"

#include "kernels/base/numbers.h"
#include "mpi/query/execution.h"

#include <omp.h>

Desk *desks_open(Execution *run, size_t width) {
    size_t threads = (size_t)run->spec.machine.threads;
    size_t share = round_up(width * (sizeof(Vector) + sizeof(Word *)), 64);
    Desk *desks = execution_take(run, threads * (sizeof(Desk) + share));
    for (size_t thread = 0; thread < threads; thread++) {
        desks[thread].vectors = (Vector *)((char *)(desks + threads) + thread * share);
        desks[thread].columns = (const Word **)(desks[thread].vectors + width);
    }
    return desks;
}

typedef struct {
    Stream stream;
    Stream *input;
    Desk *desks;
    VectorConsumer consumer;
    StreamStep *step; /* of a map */
    const void *context;
    size_t number, offset; /* of a count */
} Relay;

static Relay *relay_open(Stream *input, void (*push)(Stream *, uint32_t, VectorConsumer)) {
    Relay *relay = execution_take(input->run, sizeof *relay);
    *relay = (Relay){*input, .input = input};
    relay->stream.push = push;
    return relay;
}

static void take_mapped(void *context, Vectors vectors) {
    const Relay *relay = context;
    relay->step(relay->context, vectors, &relay->desks[omp_get_thread_num()], relay->consumer);
}

static void push_mapped(Stream *stream, uint32_t node, VectorConsumer consumer) {
    Relay *relay = (Relay *)stream;
    relay->consumer = consumer;
    relay->input->push(relay->input, node, (VectorConsumer){take_mapped, relay});
}

Stream *stream_map(Stream *input, size_t width, StreamStep *step, const void *context) {
    Relay *relay = relay_open(input, push_mapped);
    relay->stream.width = width;
    relay->desks = desks_open(input->run, width);
    relay->step = step;
    relay->context = context;
    return &relay->stream;
}

static void take_counted(void *context, Vectors vectors) {
    const Relay *relay = context;
    relay->desks[omp_get_thread_num()].tally += vectors.count;
    vectors_push(relay->consumer, vectors);
}

static void push_counted(Stream *stream, uint32_t node, VectorConsumer consumer) {
    Relay *relay = (Relay *)stream;
    relay->consumer = consumer;
    relay->input->push(relay->input, node, (VectorConsumer){take_counted, relay});
    Work *work = &query_work(stream->run->result, relay->number, node)->work;
    for (int thread = 0; thread < stream->run->spec.machine.threads; thread++) {
        *(uint64_t *)((char *)work + relay->offset) += relay->desks[thread].tally;
        relay->desks[thread].tally = 0;
    }
}

Stream *stream_counted(Stream *input, size_t number, size_t offset) {
    Relay *relay = relay_open(input, push_counted);
    relay->desks = desks_open(input->run, 0);
    relay->number = number;
    relay->offset = offset;
    return &relay->stream;
}

static void push_nothing(Stream *stream, uint32_t node, VectorConsumer consumer) {
    (void)stream;
    (void)node;
    (void)consumer;
}

Stream *stream_empty(Execution *run, size_t width) {
    Stream *stream = execution_take(run, sizeof *stream);
    *stream = (Stream){run, push_nothing, .width = width};
    return stream;
}

void stream_drain(Stream *stream, VectorConsumer consumer) {
    for (uint32_t node = 0; node < stream->run->node_count; node++) {
        stream->run->node = node;
        stream->push(stream, node, consumer);
    }
}
