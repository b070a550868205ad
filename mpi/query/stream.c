#include "mpi/query/stream.h"

#include "kernels/base/numbers.h"
#include "mpi/query/execution.h"

#include <omp.h>

VectorBuffer *stream_buffers_open(QueryExecution *run, size_t width) {
    size_t threads = (size_t)run->spec.machine.threads;
    size_t share = round_up(width * (sizeof(Vector) + sizeof(Word *)), 64);
    VectorBuffer *buffers = execution_take(run, threads * (sizeof(VectorBuffer) + share));
    for (size_t thread = 0; thread < threads; thread++) {
        buffers[thread].vectors = (Vector *)((char *)(buffers + threads) + thread * share);
        buffers[thread].columns = (const Word **)(buffers[thread].vectors + width);
    }
    return buffers;
}

typedef struct {
    VectorStream stream;
    VectorStream *input;
    VectorBuffer *buffers;
    VectorConsumer consumer;
    StreamStep *step; /* of a map */
    const void *context;
    size_t number, offset; /* of a count */
} WrappedStream;

static WrappedStream *relay_open(VectorStream *input,
                                 void (*push)(VectorStream *, uint32_t, VectorConsumer)) {
    WrappedStream *relay = execution_take(input->run, sizeof *relay);
    *relay = (WrappedStream){*input, .input = input};
    relay->stream.push = push;
    return relay;
}

static void take_mapped(void *context, Vectors vectors) {
    const WrappedStream *relay = context;
    relay->step(relay->context, vectors, &relay->buffers[omp_get_thread_num()], relay->consumer);
}

static void push_mapped(VectorStream *stream, uint32_t node, VectorConsumer consumer) {
    WrappedStream *relay = (WrappedStream *)stream;
    relay->consumer = consumer;
    relay->input->push(relay->input, node, (VectorConsumer){take_mapped, relay});
}

VectorStream *stream_map(VectorStream *input, size_t width, StreamStep *step, const void *context) {
    WrappedStream *relay = relay_open(input, push_mapped);
    relay->stream.width = width;
    relay->buffers = stream_buffers_open(input->run, width);
    relay->step = step;
    relay->context = context;
    return &relay->stream;
}

static void take_counted(void *context, Vectors vectors) {
    const WrappedStream *relay = context;
    relay->buffers[omp_get_thread_num()].tally += vectors.count;
    vectors_push(relay->consumer, vectors);
}

static void push_counted(VectorStream *stream, uint32_t node, VectorConsumer consumer) {
    WrappedStream *relay = (WrappedStream *)stream;
    relay->consumer = consumer;
    relay->input->push(relay->input, node, (VectorConsumer){take_counted, relay});
    Work *work = &query_work(stream->run->result, relay->number, node)->work;
    for (int thread = 0; thread < stream->run->spec.machine.threads; thread++) {
        *(uint64_t *)((char *)work + relay->offset) += relay->buffers[thread].tally;
        relay->buffers[thread].tally = 0;
    }
}

VectorStream *stream_counted(VectorStream *input, size_t number, size_t offset) {
    WrappedStream *relay = relay_open(input, push_counted);
    relay->buffers = stream_buffers_open(input->run, 0);
    relay->number = number;
    relay->offset = offset;
    return &relay->stream;
}

static void push_nothing(VectorStream *stream, uint32_t node, VectorConsumer consumer) {
    (void)stream;
    (void)node;
    (void)consumer;
}

VectorStream *stream_empty(QueryExecution *run, size_t width) {
    VectorStream *stream = execution_take(run, sizeof *stream);
    *stream = (VectorStream){run, push_nothing, .width = width};
    return stream;
}

void stream_drain(VectorStream *stream, VectorConsumer consumer) {
    for (uint32_t node = 0; node < stream->run->node_count; node++) {
        stream->run->node = node;
        stream->push(stream, node, consumer);
    }
}
