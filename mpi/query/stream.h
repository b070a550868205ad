/* A stream is an operator's output before it is produced. Opening an operator does its blocking
 * work, such as building a hash table, and returns a stream. Pushing the stream runs a pipeline:
 * the rows of a scan, or of stored groups, pass through any number of joins and exchanges to a
 * consumer, without being stored on the way (Neumann, 2011).
 *
 * A stream may be pushed many times, in whole or as a sample, until it is closed. Each time it is
 * pushed for every node that the rank stands for, in order: for one, in a real run. Opening and
 * pushing are collective. */
#pragma once

#include "kernels/rows/vectors.h"
#include "mpi/query/layout.h"

typedef struct QueryExecution QueryExecution;

/* An operator that can be left holding rows when an exchange's buffers fill (pipeline.h). */
typedef struct Pausable {
    /* Called on every thread. Passes on the rows that the thread holds, until it is paused again,
     * and returns whether any are left. */
    bool (*resume)(void *context);
    /* An exchange's round. Returns whether any rank was busy. Collective. */
    bool (*round)(void *context, bool is_busy);
    void *context;
    size_t number;               /* of the operator */
    const struct Pausable *next; /* further along the pipeline */
} Pausable;

typedef enum {
    PUSH_FIRST,  /* its rows are counted */
    PUSH_AGAIN,  /* for a later pass of a join: only its time and traffic count */
    PUSH_SAMPLE, /* for planning: it leaves no trace */
} PushPurpose;

/* What a stream is asked for. */
typedef struct {
    VectorConsumer consumer;
    const Pausable *pausable; /* the first behind the consumer; NULL if there is no exchange */
    PushPurpose purpose;
    /* About one in `stride` of the rows at the pipeline's start is taken, as `salt` decides. */
    uint64_t stride, salt;
    uint32_t node; /* among the rank's */
} Push;

static inline Push push_to(Push push, void (*take)(void *context, Vectors vectors), void *context) {
    push.consumer = (VectorConsumer){take, context};
    return push;
}

typedef struct VectorStream VectorStream;
struct VectorStream {
    QueryExecution *run;
    void (*push)(VectorStream *stream, Push push);
    void (*close)(VectorStream *stream); /* optional */
    VectorStream *input;                 /* optional, and closed with it */
    size_t width;                        /* its count of columns */
    /* Over all nodes: a guess at its rows, and the rows at the start of its pipeline. */
    uint64_t expected_rows, source_rows;
    /* The most rows that one row of that start is known to make. A sample would seldom have it. */
    uint64_t fan_out;
    uint32_t passes;             /* how often a push runs that start, if more than once */
    const uint64_t *stored_rows; /* on each of the rank's nodes, if it only reads stored rows */
    bool is_replicated;          /* then it has rows for the first of the rank's nodes alone */
    RowLayout layout;
};

/* A stream of the same rows as `input`, for an operator to alter. */
VectorStream stream_after(VectorStream *input, void (*push)(VectorStream *stream, Push push));

/* Pushes it for every node. */
void stream_drain(VectorStream *stream, Push push);

/* Frees what the stream and its inputs hold. */
void stream_close(VectorStream *stream);

/* One for each thread, each with `width` columns and as many vectors. */
VectorBuffer *stream_buffers_open(QueryExecution *run, size_t width);

/* The same, in the caller's memory. */
size_t stream_buffers_bytes(const QueryExecution *run, size_t width);
VectorBuffer *stream_buffers_in(const QueryExecution *run, size_t width, void *space);

/* Makes rows from rows, on any thread. */
typedef void StreamStep(const void *context, Vectors input, VectorBuffer *buffer,
                        VectorConsumer consumer);

/* Its vector buffers have `width` columns. */
VectorStream *stream_map(VectorStream *input, size_t width, StreamStep *step, const void *context);

/* Shows the rows of a PUSH_FIRST to a watcher as they pass. */
VectorStream *stream_watched(VectorStream *input, VectorConsumer watcher);

/* Adds them to a count in the operator's Work, as in offsetof(Work, output_rows). */
VectorStream *stream_counted(VectorStream *input, size_t number, size_t offset);

/* Stands in for an operator that was not run, because the query has already failed. */
VectorStream *stream_empty(QueryExecution *run, size_t width);

/* A count that each thread adds to on a cache line of its own. */
typedef struct {
    _Alignas(64) uint64_t count;
} ThreadCount;

ThreadCount *thread_counts_open(QueryExecution *run);

/* Returns the sum, and starts again from zero. */
uint64_t thread_counts_take(const QueryExecution *run, ThreadCount *counts);
