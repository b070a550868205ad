/* A query with its tables loaded, ready for any strategy. */
#pragma once

#include "harness/options/query_choice.h"
#include "harness/run/job.h"
#include "mpi/query/run.h"

typedef struct {
    const Cluster *cluster;
    const Request *request;
    const QueryChoice *choice;
    const Pinning *pinning;
    bool predicts;
    uint32_t nodes;
    LoadedQuery loaded;
    PreparedQuery *prepared;
    JoinSpec spec; /* without a strategy */
    Calibration calibration;
    Target target; /* as in a Job */
    double load_seconds;
} QueryJob;

/* Set the job's cluster, request and choice. `predicted_nodes` is 0 for a real run. Close the job
 * even after an error. Collective. */
Status query_job_open(QueryJob *job, Pinning *pinning, uint32_t predicted_nodes, Error *error);
void query_job_close(QueryJob *job);

/* Whether the first rank could hold a result of this many rows. Collective. */
bool query_job_can_gather(const QueryJob *job, uint64_t rows);

/* Gathers the rows that a run has kept, and has the coordinator finish them and write them to
 * `path`, which may be NULL. Returns how many are left, on the first rank. Collective. */
uint64_t query_job_finish(const QueryJob *job, const QueryRun *run, const char *path, Error *error);
