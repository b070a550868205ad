#include "kernels/rows/sink.h"

#include "kernels/base/heartbeat.h"
#include "kernels/simd/loops.h"

void sink_lone_rows(Sink *sink, Side side, const Row *rows, size_t count) {
    uint64_t *own = sink->ids[side] + sink->pending;
    uint64_t *missing = sink->ids[other_side(side)] + sink->pending;
    for (size_t i = 0; i < count; i++) {
        own[i] = rows[i].id;
        missing[i] = NO_ROW;
    }
    sink->pending += count;
    if (sink->pending >= SINK_BATCH) {
        sink_flush(sink);
    }
}

void sink_flush(Sink *sink) {
    heartbeat();
    sink->answer.rows += sink->pending;
    sink->answer.checksum += loops->checksum(sink->ids[LEFT], sink->ids[RIGHT], sink->pending);
    if (sink->write) {
        sink->write(sink->context, sink->ids[LEFT], sink->ids[RIGHT], sink->pending);
    }
    sink->pending = 0;
}
