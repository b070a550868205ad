#include "mpi/query/pipeline.h"

#include "kernels/base/heartbeat.h"
#include "kernels/base/numbers.h"

typedef struct {
    QueryExecution *run;
    const Push *push;
    PipelineSource source;
    size_t morsel; /* in vectors */
    atomic_size_t unclaimed;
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

static bool has_morsel(PipelineRun *pipeline, PipelineWorker *worker) {
    if (worker->next >= worker->end) {
        worker->next = atomic_fetch_add(&pipeline->unclaimed, pipeline->morsel);
        worker->end = min_u64(worker->next + pipeline->morsel, pipeline->source.vectors);
    }
    return worker->next < worker->end;
}

/* Returns whether the thread has work left. */
static bool work_until_paused(PipelineRun *pipeline) {
    QueryExecution *run = pipeline->run;
    PipelineWorker *worker = &run->workers[omp_get_thread_num()];
    worker->is_paused = false;
    bool holds_rows = resume_from(run, pipeline->push->pausable);
    while (!worker->is_paused && has_morsel(pipeline, worker)) {
        pipeline->source.produce(pipeline->source.context, worker->next++);
        if (worker == run->workers) {
            execution_show_progress(run, pipeline->source.name,
                                    (double)worker->next / (double)pipeline->source.vectors);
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
    enum { MORSELS_PER_THREAD = 16, LONGEST_MORSEL = 128 };
    source.vectors = run->has_failed ? 0 : source.vectors;
    size_t morsel = source.vectors / execution_threads(run) / MORSELS_PER_THREAD;
    PipelineRun pipeline = {run, push, source, clamp_u64(morsel, 1, LONGEST_MORSEL), 0};
    run->node = push->node;
    for (bool goes_on = true; goes_on;) {
        bool is_busy = false;
#pragma omp parallel reduction(|| : is_busy) if (source.vectors > 1 || push->pausable)
        is_busy |= work_until_paused(&pipeline);
        goes_on = take_rounds(run, push, is_busy);
    }
}
