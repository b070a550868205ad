#include "kernels/rows/sink.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "kernels/rows/tuple.h"
#include "kernels/simd/loops.h"

#include <omp.h>
#include <stdlib.h>

Sink sink_open(int threads, const size_t widths[SIDES], PairConsumer writer) {
    Sink sink = {{widths[LEFT], widths[RIGHT]}, writer, threads, NULL};
    size_t bytes = (size_t)threads * sizeof(SinkShare);
    sink.shares = memset(memory_aligned(bytes), 0, bytes);
    return sink;
}

/* Tuples lie all over memory, so the lines of those to come are asked for early. */
static void read_tuples(const uint64_t *refs, size_t count, size_t width, uint64_t *ids,
                        uint64_t *digests) {
    enum { LINES_AHEAD = 32, LINES_OF_A_TUPLE = 8, LINE = 64 };
    size_t asked_bytes = min_u64(width, (size_t)LINES_OF_A_TUPLE * LINE);
    size_t ahead = LINES_AHEAD / divide_up(asked_bytes, LINE);
    for (size_t asked = 0, i = 0; i < count; i++) {
        for (; asked < count && asked <= i + ahead; asked++) {
            for (size_t at = 0; at < asked_bytes; at += LINE) {
                __builtin_prefetch(tuple_at(refs[asked] + at), 0, 2);
            }
            __builtin_prefetch(tuple_at(refs[asked] + asked_bytes - 1), 0, 2);
        }
        ids[i] = refs[i] == NO_ROW ? NO_ROW : tuple_id(tuple_at(refs[i]));
        digests[i] = refs[i] == NO_ROW ? NO_ROW : tuple_digest(tuple_at(refs[i]));
    }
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
    uint64_t read[SIDES][2][MOST_PAIRS];
    Pairs ids = pairs;
    Pairs digests = pairs;
    for (Side side = LEFT; side < SIDES; side++) {
        if (sink->widths[side]) {
            read_tuples(pairs.refs[side], pairs.count, sink->widths[side], read[side][0],
                        read[side][1]);
            ids.refs[side] = read[side][0];
            digests.refs[side] = read[side][1];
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
