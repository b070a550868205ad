/* Measures and predicts joins and queries, and records the results. */
#pragma once

#include "harness/calibrate/calibration.h"
#include "harness/host/pinning.h"
#include "harness/options/request.h"
#include "harness/results/result.h"
#include "mpi/verify/verify_query.h"

/* job.c: a job is a join or a query with its tables loaded, ready to run or be predicted under any
 * strategy. */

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
} Job;

/* Pins the threads and loads the tables. `predicted_nodes` is 0 for a real run. The job must not
 * move. Close it even after an error. Collective. */
Status job_open(Job *job, const Cluster *cluster, Pinning *pinning, const Request *request,
                uint32_t predicted_nodes, Error *error);
void job_close(Job *job);

/* measure.c: measures a job under one strategy after another: plans, warms up, times and verifies
 * each. */

/* What the strategies of one job share, also across the rounds of a suite. Starts zeroed. */
typedef struct {
    const char *output_path; /* optional: gets the output rows */
    const char *reported;    /* optional: what others measured, to show beside our figures */
    bool is_control;         /* a wrong result is what the benchmark is there to show */

    /* Worked out when the first strategy needs them. */
    bool knows_answer;
    AnswerRecord expected;
    double copy_seconds; /* 0 until measured */

    /* A join's. Judging the detection of hot keys takes a scan, so each plan is judged once. */
    bool is_repeating;       /* this is a later round of a suite */
    uint32_t judged_choices; /* a bit for each plan that `auto` has chosen so far */

    /* A query's. */
    bool writes_parquet, keeps_formulas; /* in its output, which is a regular file if Parquet */
    ExpectedOfQuery first_fragment;      /* the others' inputs may depend on the strategy */
    bool has_finished;                   /* the coordinator has done its part */
    QueryAnswer final;                   /* what was left after it */
} Measurer;

/* Adds the strategy's record to `result` and returns it, on the first rank; `result` is NULL on the
 * others. A wrong result or a run that does not fit is in the record, and is no error. Collective.
 */
const Benchmark *measure_strategy(Job *job, Measurer *measurer, const Strategy *strategy,
                                  Result *result, Error *error);

/* The exit status that the records of `result` call for, with its message; it may be NULL. With
 * `tolerant`, a strategy that does not fit is no failure unless none does. */
Status measure_verdict(const Result *result, bool tolerant, Error *error);

/* recorder.c: the result file of a running command. It is saved after every benchmark, so a job
 * that is killed keeps what it had finished. An earlier result at that path stays until the run has
 * ended: the saves go to NAME.unfinished meanwhile. */

typedef struct {
    const char *path; /* from --json; may be NULL */
    Result *result;   /* on the first rank */
    bool prints;      /* this rank shows results to the user */
    bool predicts;    /* so it must not replace measurements, which cannot be made again */
    Claims claims;    /* of the whole command, on the first rank */
    char *unfinished; /* where saves go, if `path` holds an earlier result */
} Recorder;

void recorder_add_option(Recorder *recorder, Options *options);

/* Claims the file, so the command's inputs must be claimed first. All three are collective. */
Status recorder_open(Recorder *recorder, const Cluster *cluster, const Pinning *pinning,
                     Error *error);
Status recorder_save(const Recorder *recorder, const Cluster *cluster, Error *error);

/* Marks the result complete and saves it, unless there has been an error. */
Status recorder_finish(const Recorder *recorder, const Cluster *cluster, Error *error);

void recorder_close(Recorder *recorder);

/* prediction.c: predicts a join or a query for each of its cases, in one process. */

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
