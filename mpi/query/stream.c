#include "mpi/query/stream.h"

#include "kernels/base/numbers.h"
#include "mpi/query/execution.h"

#include <omp.h>

VectorStream stream_after(VectorStream *input, void (*push)(VectorStream *stream, Push push)) {
    VectorStream stream = *input;
    stream.push = push;
    stream.close = NULL;
    stream.input = input;
    return stream;
}

void stream_drain(VectorStream *stream, Push push) {
    for (push.node = 0; push.node < stream->run->node_count; push.node++) {
        stream->push(stream, push);
    }
}

void stream_close(VectorStream *stream) {
    for (VectorStream *input; stream; stream = input) {
        input = stream->input; /* closing may free the stream */
        if (stream->close) {
            stream->close(stream);
        }
    }
}

static size_t buffer_bytes(size_t width) {
    return round_up(width * (sizeof(Vector) + sizeof(Word *)), 64);
}

size_t stream_buffers_bytes(const QueryExecution *run, size_t width) {
    return execution_threads(run) * (sizeof(VectorBuffer) + buffer_bytes(width));
}

VectorBuffer *stream_buffers_in(const QueryExecution *run, size_t width, void *space) {
    size_t threads = execution_threads(run);
    VectorBuffer *buffers = space;
    for (size_t thread = 0; thread < threads; thread++) {
        buffers[thread].vectors =
            (Vector *)((char *)(buffers + threads) + thread * buffer_bytes(width));
        buffers[thread].columns = (const Word **)(buffers[thread].vectors + width);
    }
    return buffers;
}

VectorBuffer *stream_buffers_open(QueryExecution *run, size_t width) {
    run->lasting_bytes += stream_buffers_bytes(run, width);
    return stream_buffers_in(run, width, execution_take(run, stream_buffers_bytes(run, width)));
}

ThreadCount *thread_counts_open(QueryExecution *run) {
    return execution_take(run, execution_threads(run) * sizeof(ThreadCount));
}

uint64_t thread_counts_take(const QueryExecution *run, ThreadCount *counts) {
    uint64_t sum = 0;
    for (ThreadCount *own = counts; own < counts + execution_threads(run); own++) {
        sum += own->count;
        own->count = 0;
    }
    return sum;
}

typedef struct {
    VectorStream stream;
    VectorBuffer *buffers;
    VectorConsumer consumer;
    StreamStep *step;
    const void *context;
} MappedStream;

static void take_mapped(void *context, Vectors vectors) {
    const MappedStream *map = context;
    map->step(map->context, vectors, &map->buffers[omp_get_thread_num()], map->consumer);
}

static void push_mapped(VectorStream *stream, Push push) {
    ((MappedStream *)stream)->consumer = push.consumer;
    stream->input->push(stream->input, push_to(push, take_mapped, stream));
}

VectorStream *stream_map(VectorStream *input, size_t width, StreamStep *step, const void *context) {
    MappedStream *map = execution_take(input->run, sizeof *map);
    *map = (MappedStream){stream_after(input, push_mapped), stream_buffers_open(input->run, width),
                          .step = step, .context = context};
    map->stream.width = width;
    map->stream.stored_rows = NULL;
    return &map->stream;
}

typedef struct {
    VectorStream stream;
    VectorConsumer watcher, consumer;
    ThreadCount *counts; /* if it counts */
    size_t number, offset;
} WatchedStream;

static void take_watched(void *context, Vectors vectors) {
    const WatchedStream *watched = context;
    vectors_push(watched->watcher, vectors);
    if (watched->counts) {
        watched->counts[omp_get_thread_num()].count += vectors.count;
    }
    vectors_push(watched->consumer, vectors);
}

static void push_watched(VectorStream *stream, Push push) {
    WatchedStream *watched = (WatchedStream *)stream;
    watched->consumer = push.consumer;
    stream->input->push(stream->input,
                        push.purpose == PUSH_FIRST ? push_to(push, take_watched, watched) : push);
    if (watched->counts) {
        Work *work = &query_work(stream->run->result, watched->number, push.node)->work;
        *(uint64_t *)((char *)work + watched->offset) +=
            thread_counts_take(stream->run, watched->counts);
    }
}

VectorStream *stream_watched(VectorStream *input, VectorConsumer watcher) {
    WatchedStream *watched = execution_take(input->run, sizeof *watched);
    *watched = (WatchedStream){stream_after(input, push_watched), .watcher = watcher};
    return &watched->stream;
}

VectorStream *stream_counted(VectorStream *input, size_t number, size_t offset) {
    WatchedStream *watched = (WatchedStream *)stream_watched(input, VECTORS_IGNORED);
    watched->counts = thread_counts_open(input->run);
    watched->number = number;
    watched->offset = offset;
    return &watched->stream;
}

static void push_nothing(VectorStream *stream, Push push) {
    (void)stream;
    (void)push;
}

VectorStream *stream_empty(QueryExecution *run, size_t width) {
    VectorStream *stream = execution_take(run, sizeof *stream);
    *stream = (VectorStream){run, push_nothing, .width = width};
    return stream;
}
