/* Where a thread's output rows go: always into a checksum, and on request to a writer. */
#pragma once

#include "kernels/rows/checksum.h"

/* Takes a batch of output rows. Called by many threads at once. */
typedef void RowWriter(void *context, const uint64_t *left, const uint64_t *right, size_t count);

/* A batch stays in L1. The slack lets a probe fill a whole piece's windows without checking. */
enum { SINK_BATCH = 256, SINK_SLACK = 1024 + 8 };

typedef struct {
    _Alignas(64) uint64_t ids[SIDES][SINK_BATCH + SINK_SLACK];
    size_t pending; /* below SINK_BATCH between calls */
    Answer answer;
    RowWriter *write; /* optional */
    void *context;
} Sink;

void sink_flush(Sink *sink);

/* Emits rows of one side, at most BATCH_ROWS, with no partner. */
void sink_lone_rows(Sink *sink, Side side, const Row *rows, size_t count);
