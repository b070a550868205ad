/* Predicts a join or a query for each of its cases, in one process. */

#include "harness/run/job_kind.h"
#include "kernels/base/format.h"
#include "kernels/base/messages.h"

static void predict_case(const Predictor *predictor, const PredictedCase *which, Job *job,
                         Measurer *measurer, Error *error) {
    /* The request names the record, so it too has the case's link. */
    TargetOptions *given = &predictor->request->target;
    given->gigabits = which->link_rate;
    job->target = target_of(&job->calibration, given, which->nodes);
    job->spec.speeds = job->target.repeatable;
    job->spec.strategy = which->strategy;

    progress("predicting %s on %s nodes", which->strategy->name, format_count(which->nodes).text);
    Benchmark record = job_record(job);
    bool is_made = job->kind->predict(job, measurer, &record, error) == STATUS_OK;
    const Benchmark *added =
        result_add(is_made ? predictor->recorder->result : NULL, &record, NULL);
    if (predictor->show && added) {
        predictor->show(added, which == predictor->request->cases.items);
    }
}

Status predictor_run(const Predictor *predictor, Error *error) {
    Request *request = predictor->request;
    const PredictedCase *which = request->cases.items;
    const PredictedCase *end = which + request->cases.count;
    Measurer measurer = {0};
    while (which < end && error->status == STATUS_OK) {
        /* Whether a rate is given decides which nodes share a host, and so the exchange's rounds.
         */
        request->target.gigabits = which->link_rate;
        Job job;
        job_open(&job, predictor->cluster, predictor->pinning, request, which->nodes, error);
        for (; which < end && which->nodes == job.nodes && error->status == STATUS_OK; which++) {
            predict_case(predictor, which, &job, &measurer, error);
        }
        if (error->status == STATUS_OK && which < end) {
            recorder_save(predictor->recorder, predictor->cluster, error);
        } else if (error->status == STATUS_OK && predictor->diagnose) {
            predictor->diagnose(&job, predictor->recorder->result);
        }
        job_close(&job);
    }
    return error->status;
}
