#include "kernels/sink.h"

#include "kernels/loops.h"

void sink_flush(Sink *sink) {
    sink->answer.rows += sink->pending;
    sink->answer.checksum += loops->checksum(sink->ids[LEFT], sink->ids[RIGHT], sink->pending);
    if (sink->write) {
        sink->write(sink->context, sink->ids[LEFT], sink->ids[RIGHT], sink->pending);
    }
    sink->pending = 0;
}
