#include "harness/run/prediction.h"

#include "harness/advise/joins/diagnose.h"
#include "harness/advise/queries/diagnose_query.h"
#include "harness/host/host_memory.h"
#include "harness/run/plan_record.h"
#include "harness/run/query_measure.h"
#include "kernels/base/format.h"
#include "kernels/base/messages.h"
#include "mpi/model/needed_limit.h"
#include "mpi/model/predict.h"

#include <stdlib.h>

/* The cases of one number of nodes. */
typedef struct {
    const PredictedCase *first, *end;
} CaseRun;

/* The request names the record, so it too has the case's link. */
static void aim_at(const Predictor *predictor, PredictedCase which, const Calibration *calibration,
                   Target *target, JoinSpec *spec) {
    TargetOptions *given = &predictor->options->request->target;
    given->gigabits = which.link_rate;
    *target = target_of(calibration, given, which.nodes);
    spec->speeds = target->steady;
    spec->strategy = which.strategy;
}

static void show(const Predictor *predictor, const PredictedCase *which, const Benchmark *record) {
    if (predictor->show && record) {
        predictor->show(record, which == predictor->options->cases.items);
    }
}

/* All of a join's prediction but its time. */
typedef struct {
    Plan plan;
    Budget budget;
    Work *works;
    Execution detected; /* has nothing but its detection */
} JoinWork;

static void join_work_free(JoinWork *work) {
    plan_free(&work->plan);
    free(work->works);
    *work = (JoinWork){0};
}

static Status work_out(const Job *job, const KeyCounts *counts, JoinWork *work, Error *error) {
    const Table *tables = job->dataset.tables;
    const JoinSpec *spec = &job->spec;
    progress("predicting %s on %s nodes", spec->strategy->name,
             format_count(tables[LEFT].nodes).text);
    Meter meter = meter_start(NULL, NULL);
    work->plan = strategy_plan(job->cluster, tables, spec, &meter);
    if (plan_check(&work->plan, spec->strategy->name, error) != STATUS_OK) {
        return error->status;
    }
    work->budget = budget_of(spec, &work->plan);
    work->works = predict_work(tables, counts, spec, &work->plan);
    record_detection(&work->detected, job, spec, &work->plan);
    if (!work->budget.fits) {
        /* A join that cannot run within the limit is shown with the memory that it needs. */
        uint64_t needed = needed_limit(job->cluster, tables, *spec);
        for (uint32_t node = 0; node < work->plan.nodes; node++) {
            work->works[node].peak_bytes = needed;
            work->works[node].passes = 1;
        }
    }
    return STATUS_OK;
}

static const Benchmark *record_join(const Job *job, const JoinWork *work, Result *result) {
    Benchmark record = job_record(job, job->spec.strategy, &work->plan);
    record.predicted = true;
    record.memory_limit = job->request->memory_limit;
    record.execution = work->detected;
    Execution *execution = &record.execution;
    record_plan(execution, job, &job->spec, &work->plan, &work->budget);
    for (uint32_t node = 0; node < work->plan.nodes; node++) {
        LIST_ADD(&execution->per_rank, record_of_work(&work->works[node]));
        record.answer.output_rows += work->works[node].output_rows;
    }
    record_totals(execution, job, work->works);
    record_join_time(execution, job, work->works, &work->plan, &work->budget);
    return result_add(result, &record, NULL);
}

static Status count_keys(const Job *job, KeyCounts *counts, Error *error) {
    uint64_t needed = key_counts_bytes(job->dataset.tables);
    bool is_modelled = job->dataset.tables[LEFT].model;
    if (job->request->method == (is_modelled ? METHOD_EXACT : METHOD_MODELLED)) {
        return error_set(
            error, STATUS_BAD_INPUT,
            is_modelled ? "--method exact needs the tables' rows, or their histograms"
                        : "--method modelled needs a workload, or a histogram with --count-column");
    }
    if (needed > host_memory_share(job->cluster)) {
        return error_set(error, STATUS_NO_MEMORY,
                         "counting the keys does not fit in memory: it needs %s besides the tables",
                         format_bytes(needed).text);
    }
    progress("counting the keys");
    *counts = key_counts_take(job->dataset.tables);
    return counts->pairs > 0x1p62
               ? error_set(error, STATUS_BAD_INPUT,
                           "the join has about %.1e rows, which is past the limit of 2^62",
                           counts->pairs)
               : STATUS_OK;
}

static void predict_join(const Predictor *predictor, CaseRun run, bool diagnoses, Error *error) {
    const Request *request = predictor->options->request;
    Result *result = predictor->recorder->result;
    Job job;
    KeyCounts counts = {0};
    JoinWork work = {0};
    if (job_open(&job, predictor->cluster, predictor->pinning, request, run.first->nodes, error) ==
        STATUS_OK) {
        count_keys(&job, &counts, error);
    }
    for (const PredictedCase *at = run.first; at < run.end && error->status == STATUS_OK; at++) {
        /* Only a plan that was chosen by its estimates depends on the link. */
        bool is_known = job.spec.strategy == at->strategy && work.plan.estimate_count == 0;
        aim_at(predictor, *at, &job.calibration, &job.target, &job.spec);
        if (!is_known) {
            join_work_free(&work);
        }
        if (is_known || work_out(&job, &counts, &work, error) == STATUS_OK) {
            show(predictor, at, record_join(&job, &work, result));
        }
    }
    join_work_free(&work);
    if (diagnoses && error->status == STATUS_OK) {
        diagnose_join(&job, (uint64_t)counts.pairs, result);
    }
    key_counts_free(&counts);
    job_close(&job);
}

static void predict_query(const Predictor *predictor, CaseRun run, bool diagnoses,
                          QueryMeasurer *measurer, Error *error) {
    const PredictOptions *options = predictor->options;
    QueryJob job = {predictor->cluster, options->request, .choice = options->choice};
    query_job_open(&job, predictor->pinning, run.first->nodes, error);
    measurer->job = &job;
    for (const PredictedCase *at = run.first; at < run.end && error->status == STATUS_OK; at++) {
        aim_at(predictor, *at, &job.calibration, &job.target, &job.spec);
        show(predictor, at,
             query_measure_predicted(measurer, at->strategy, predictor->recorder->result, error));
    }
    if (diagnoses && error->status == STATUS_OK) {
        diagnose_query(&job, predictor->recorder->result);
    }
    measurer->job = NULL;
    query_job_close(&job);
}

Status predictor_run(const Predictor *predictor, Error *error) {
    const PredictOptions *options = predictor->options;
    const PredictedCase *end = options->cases.items + options->cases.count;
    QueryMeasurer measurer = {0};
    for (CaseRun run = {.end = options->cases.items};
         run.end < end && error->status == STATUS_OK;) {
        for (run.first = run.end; run.end < end && run.end->nodes == run.first->nodes;) {
            run.end++;
        }
        /* Whether a rate is given decides which nodes share a host, and so the exchange's rounds.
         */
        options->request->target.gigabits = run.first->link_rate;
        bool diagnoses = predictor->diagnoses && run.end == end;
        if (options->is_query) {
            predict_query(predictor, run, diagnoses, &measurer, error);
        } else {
            predict_join(predictor, run, diagnoses, error);
        }
        if (run.end < end && error->status == STATUS_OK) {
            recorder_save(predictor->recorder, predictor->cluster, error);
        }
    }
    return error->status;
}
