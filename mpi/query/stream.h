/* A stream is an operator's output before it is produced. Opening an operator does all its
 * blocking work and returns a stream; pushing the stream produces the rows and passes them
 * straight to a consumer.
 *
 * A stream is pushed once for each node that the rank stands for, in order: once in a real run.
 * After the last it frees its memory. Both steps are collective. */
#pragma once

#include "kernels/rows/vectors.h"
#include "mpi/query/layout.h"

typedef struct QueryExecution QueryExecution;
typedef struct VectorStream VectorStream;

struct VectorStream {
    QueryExecution *run;
    void (*push)(VectorStream *stream, uint32_t node, VectorConsumer consumer);
    size_t width;           /* its count of columns */
    uint64_t expected_rows; /* over all nodes; a guess */
    RowLayout layout;
};

/* Where one thread puts together the vectors that it pushes. */
typedef struct {
    _Alignas(64) const Word **columns;
    Vector *vectors;
    uint64_t tally; /* for the stream's own use */
} VectorBuffer;

/* One for each thread, each with `width` columns and as many vectors. */
VectorBuffer *stream_buffers_open(QueryExecution *run, size_t width);

/* Makes rows from rows, on any thread. */
typedef void StreamStep(const void *context, Vectors input, VectorBuffer *buffer,
                        VectorConsumer consumer);

/* Its vector buffers have `width` columns. */
VectorStream *stream_map(VectorStream *input, size_t width, StreamStep *step, const void *context);

/* Adds the rows that pass to a count in the operator's Work, as in offsetof(Work, output_rows). */
VectorStream *stream_counted(VectorStream *input, size_t number, size_t offset);

/* Stands in for an operator that was not run, because the query has already failed. */
VectorStream *stream_empty(QueryExecution *run, size_t width);

/* Pushes it for every node. */
void stream_drain(VectorStream *stream, VectorConsumer consumer);
