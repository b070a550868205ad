/* Predicts a join: plans it as a run would, and counts what each node would do. */
#include "harness/run/join/join.h"

#include "harness/host/host_memory.h"
#include "kernels/base/format.h"
#include "kernels/base/messages.h"
#include "mpi/plan/memory/budget.h"
#include "mpi/predict/predict.h"

#include <stdlib.h>

/* The latest strategy's work is kept, because most plans are the same for every link rate. */
typedef struct JoinPrediction {
    KeyCounts counts;
    const Strategy *strategy;
    SizedPlan planned;
    Work *works;
    uint64_t needed_limit; /* if it does not fit */
    Execution detected;    /* has nothing but its detection */
} JoinPrediction;

static void forget_work(JoinPrediction *prediction) {
    plan_free(&prediction->planned.plan);
    free(prediction->works);
    *prediction = (JoinPrediction){.counts = prediction->counts};
}

void join_prediction_free(JoinPrediction *prediction) {
    if (prediction) {
        forget_work(prediction);
        key_counts_free(&prediction->counts);
        free(prediction);
    }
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

static Status count_work(const Job *job, JoinPrediction *prediction, Error *error) {
    const Table *tables = job->dataset.tables;
    const Plan *plan = &prediction->planned.plan;
    forget_work(prediction);
    prediction->strategy = job->spec.strategy;
    if (join_job_plan(job, &prediction->planned, error) != STATUS_OK ||
        predict_check(tables, &job->spec, plan, error) != STATUS_OK) {
        return error->status;
    }
    prediction->works = predict_work(tables, &prediction->counts, &job->spec, plan);
    join_record_detection(&prediction->detected, job, plan);
    if (!prediction->planned.budget.fits) {
        prediction->needed_limit = needed_limit(job->cluster, tables, job->spec);
    }
    return STATUS_OK;
}

Status join_job_predict(Job *job, Measurer *measurer, Benchmark *record, Error *error) {
    (void)measurer;
    if (!job->prediction) {
        job->prediction = memory_new(1, sizeof *job->prediction);
        if (count_keys(job, &job->prediction->counts, error) != STATUS_OK) {
            return error->status;
        }
        job->pairs = (uint64_t)job->prediction->counts.pairs;
    }
    JoinPrediction *prediction = job->prediction;
    /* Only a plan that was chosen by its estimates depends on the link. */
    bool is_known =
        prediction->strategy == job->spec.strategy && prediction->planned.plan.estimate_count == 0;
    if (!is_known && count_work(job, prediction, error) != STATUS_OK) {
        return error->status;
    }
    record->execution = prediction->detected;
    join_record_plan(record, job, &prediction->planned);
    for (uint32_t node = 0; node < job->nodes; node++) {
        RankRecord rank = {0};
        record_work(&rank, &prediction->works[node]);
        LIST_ADD(&record->execution.per_rank, rank);
        record->answer.output_rows += rank.output_rows;
    }
    join_record_totals(&record->execution, job, prediction->works, &prediction->planned);
    if (prediction->needed_limit) {
        benchmark_predict_unfit(record, prediction->needed_limit);
    }
    return STATUS_OK;
}
