/* A request with its tables loaded, ready for any strategy. */
#pragma once

#include "harness/calibrate/calibration.h"
#include "harness/host/pinning.h"
#include "harness/options/request.h"
#include "harness/results/benchmark.h"

typedef struct {
    const Cluster *cluster;
    const Request *request;
    const Pinning *pinning;
    Dataset dataset;
    JoinSpec spec; /* without a strategy */
    Calibration calibration;
    Target target;             /* for predicted times */
    TableFacts sampled[SIDES]; /* for the same: how keys repeat */
    uint64_t *hot_keys;
    double load_seconds;
} Job;

/* Pins the threads and loads the tables. `predicted_nodes` is 0 for a real join. Close the job even
 * after an error. Collective. */
Status job_open(Job *job, const Cluster *cluster, Pinning *pinning, const Request *request,
                uint32_t predicted_nodes, Error *error);
void job_close(Job *job);

#define REMEDY_HOSTS "Use fewer rows or more hosts"
#define REMEDY_MODEL "With --method modelled, their size does not matter"

/* The steps of that which a query takes too: choosing the loops, pinning the threads and reading
 * the machine's file; failing if tables of `needed` bytes on this rank would not fit; and, once
 * they are loaded, measuring the launch if there is no file, and making the spec. All are
 * collective. */
Status job_set_up_ranks(const Cluster *cluster, Pinning *pinning, const Request *request,
                        bool predicts, Calibration *calibration, Error *error);
Status job_check_room(const Cluster *cluster, uint64_t needed, const char *remedy, Error *error);
Target job_target(const Cluster *cluster, const Pinning *pinning, const Request *request,
                  JobSize size, Calibration *calibration);
JoinSpec job_spec(const Cluster *cluster, const Machine *machine, const Request *request,
                  const Target *target, uint32_t predicted_nodes);

/* A new record with what names a join and its tables. */
Benchmark job_record(const Job *job, const Strategy *strategy, const Plan *plan);

/* The keys as the user wrote them, a composite one's parts as CSV. Collective. */
Strings job_key_names(const Job *job, const uint64_t *keys, size_t count);
