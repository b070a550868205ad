/* A job is a join or a query with its tables loaded, ready to run or be predicted under any
 * strategy. */
#pragma once

#include "harness/calibrate/calibration.h"
#include "harness/host/pinning.h"
#include "harness/options/request.h"
#include "harness/results/result.h"
#include "mpi/query/run.h"

typedef struct {
    const struct JobKind *kind;
    const Cluster *cluster;
    const Request *request;
    Pinning *pinning;
    bool predicts; /* one process stands in for all the nodes */
    uint32_t nodes;
    JoinSpec spec; /* its strategy is the one being run */
    Calibration calibration;
    Target target; /* for predicted times */
    uint64_t input_rows;
    double load_seconds;

    /* A join's. */
    Dataset dataset;
    TableFacts sampled[SIDES]; /* how keys repeat, for predicted times */
    uint64_t *hot_keys;
    uint64_t pairs; /* rows of the inner join, once it has been verified or predicted */
    struct JoinPrediction *prediction;

    /* A query's. */
    LoadedQuery loaded;
    PreparedQuery *prepared;
} Job;

/* Pins the threads and loads the tables. `predicted_nodes` is 0 for a real run. The job must not
 * move. Close it even after an error. Collective. */
Status job_open(Job *job, const Cluster *cluster, Pinning *pinning, const Request *request,
                uint32_t predicted_nodes, Error *error);
void job_close(Job *job);
