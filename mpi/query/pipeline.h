/* Drives a pipeline from its source, morsel by morsel on all threads.
 *
 * A thread pauses when it has filled an exchange's buffer. Once all have paused or run out of rows,
 * every exchange of the pipeline takes a round, and the threads resume. So the rows between two
 * operators never exceed a round's buffers and a few vectors. */
#pragma once

#include "mpi/query/execution.h"

#include <omp.h>

typedef struct {
    size_t vectors;
    void (*produce)(const void *context, size_t index); /* pushes one vector at most */
    const void *context;
    const char *name; /* for a line of progress */
} PipelineSource;

/* Returns when all of the source's rows have passed every later operator. Collective if there is an
 * exchange among those. */
void pipeline_run(QueryExecution *run, const Push *push, PipelineSource source);

/* For the calling thread. An operator that makes several vectors from one asks after each. */
static inline bool pipeline_is_paused(const QueryExecution *run) {
    return run->workers[omp_get_thread_num()].is_paused;
}

static inline void pipeline_pause(const QueryExecution *run) {
    run->workers[omp_get_thread_num()].is_paused = true;
}
