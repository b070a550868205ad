/* Predicts a join or a query for each of its cases, in one process. */
#pragma once

#include "harness/options/predict_options.h"
#include "harness/run/recorder.h"

typedef struct {
    const PredictOptions *options;
    const Cluster *cluster; /* of one rank */
    Pinning *pinning;
    const Recorder *recorder;
    bool diagnoses; /* the result gets findings, for the most nodes */
    void (*show)(const Benchmark *record, bool is_first); /* optional */
} Predictor;

/* Adds the records to the recorder's result, in the cases' order. The tables are loaded once for
 * each number of nodes. */
Status predictor_run(const Predictor *predictor, Error *error);
