#include "kernels/join/sink.h"

#include "kernels/base/memory.h"
#include "kernels/simd/loops.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

Sink sink_open(int threads, const size_t widths[SIDES], PairConsumer writer) {
    Sink sink = {{widths[LEFT], widths[RIGHT]}, writer, threads, NULL, false};
    size_t bytes = (size_t)threads * sizeof(SinkShare);
    sink.shares = memset(memory_aligned(bytes), 0, bytes);
    return sink;
}

static void take_ids(const Sink *sink, Pairs ids) {
    Answer *answer = &sink->shares[omp_get_thread_num()].answer;
    answer->rows += ids.count;
    answer->checksum += loops->checksum(ids.refs[LEFT], ids.refs[RIGHT], ids.count);
    if (sink->writer.take) {
        sink->writer.take(sink->writer.context, ids);
    }
}

static void take_narrow(void *sink, Pairs pairs) {
    take_ids(sink, pairs);
}

static void take_wide(void *context, Pairs pairs) {
    const Sink *sink = context;
    TupleReading read;
    Pairs ids = pairs;
    Pairs digests = pairs;
    loops->read_tuples(pairs, sink->widths, sink->are_cached, &read);
    for (Side side = LEFT; side < SIDES; side++) {
        if (sink->widths[side]) {
            ids.refs[side] = read.ids[side];
            digests.refs[side] = read.digests[side];
        }
    }
    sink->shares[omp_get_thread_num()].answer.payload_checksum +=
        loops->checksum(digests.refs[LEFT], digests.refs[RIGHT], pairs.count);
    take_ids(sink, ids);
}

PairConsumer sink_consumer(Sink *sink) {
    return (PairConsumer){sink->widths[LEFT] || sink->widths[RIGHT] ? take_wide : take_narrow,
                          sink};
}

Answer sink_close(Sink *sink) {
    Answer total = {0};
    for (int thread = 0; thread < sink->threads; thread++) {
        total.rows += sink->shares[thread].answer.rows;
        total.checksum += sink->shares[thread].answer.checksum;
        total.payload_checksum += sink->shares[thread].answer.payload_checksum;
    }
    free(sink->shares);
    return total;
}
