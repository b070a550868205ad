/* Predicts a join or a query for each of its cases, in one process. */
#pragma once

#include "harness/run/job.h"
#include "harness/run/recorder.h"

typedef struct {
    Request *request;       /* its link rate becomes that of each case in turn */
    const Cluster *cluster; /* of one rank */
    Pinning *pinning;
    const Recorder *recorder;
    void (*show)(const Benchmark *record, bool is_first); /* optional */
    void (*diagnose)(const Job *job, Result *result);     /* optional: called for the most nodes */
} Predictor;

/* Adds the records to the recorder's result, in the cases' order. The tables are loaded once for
 * each number of nodes. */
Status predictor_run(const Predictor *predictor, Error *error);
