#include "mpi/query/pipeline.h"

#include "kernels/base/heartbeat.h"

#include <math.h>

typedef struct {
    QueryExecution *run;
    const Push *push;
    PipelineSource source;
    Morsels morsels;
    size_t first_threads_vectors; /* so far; its progress stands for that of all threads */
} PipelineRun;

/* The operators at the end go first, so that rows leave the pipeline before more enter it. */
/* NOLINTNEXTLINE(misc-no-recursion): there are at most two for each of MAX_OPERATORS */
static bool resume_from(QueryExecution *run, const Pausable *pausable) {
    if (!pausable) {
        return false;
    }
    bool holds_rows = resume_from(run, pausable->next);
    size_t before = execution_charge(run, pausable->number);
    holds_rows |= pausable->resume(pausable->context);
    execution_charge(run, before);
    return holds_rows;
}

/* Returns whether the thread has work left. */
static bool work_until_paused(PipelineRun *pipeline) {
    QueryExecution *run = pipeline->run;
    size_t thread = (size_t)omp_get_thread_num();
    PipelineWorker *worker = &run->workers[thread];
    worker->is_paused = false;
    bool holds_rows = resume_from(run, pipeline->push->pausable);
    while (!worker->is_paused && morsels_have_next(&pipeline->morsels, thread, &worker->morsel)) {
        pipeline->source.produce(pipeline->source.context, worker->morsel.next++);
        if (thread == 0) {
            size_t done = ++pipeline->first_threads_vectors * pipeline->morsels.threads;
            execution_show_progress(run, pipeline->source.name,
                                    fmin((double)done / (double)pipeline->source.vectors, 1));
        }
        heartbeat();
    }
    return holds_rows || worker->is_paused;
}

/* Returns whether any rank has more to do. */
static bool take_rounds(QueryExecution *run, const Push *push, bool is_busy) {
    Phase phase = run->meter.phase;
    bool goes_on = false;
    for (const Pausable *pausable = push->pausable; pausable; pausable = pausable->next) {
        if (pausable->round) {
            size_t before = execution_charge(run, pausable->number);
            meter_enter_all(&run->meter, push->purpose == PUSH_SAMPLE ? phase : PHASE_EXCHANGE);
            goes_on |= pausable->round(pausable->context, is_busy);
            meter_enter_all(&run->meter, phase);
            execution_charge(run, before);
        }
    }
    return goes_on;
}

void pipeline_run(QueryExecution *run, const Push *push, PipelineSource source) {
    source.vectors = run->has_failed ? 0 : source.vectors;
    PipelineRun pipeline = {
        run, push, source,
        .morsels = morsels_open(run->morsel_shares, execution_threads(run), source.vectors)};
    run->node = push->node;
    for (bool goes_on = true; goes_on;) {
        bool is_busy = false;
#pragma omp parallel reduction(|| : is_busy) if (source.vectors > 1 || push->pausable)
        is_busy |= work_until_paused(&pipeline);
        goes_on = take_rounds(run, push, is_busy);
    }
}
