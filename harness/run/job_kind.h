/* What differs between joins and queries. measure.c and prediction.c drive both through this table
 * of functions, which join/ and query/ fill in. */
#pragma once

#include "harness/run/run.h"
#include "mpi/exec/join.h"

/* The figures of one run that every kind has. */
typedef struct {
    RunStatus status;
    AnswerRecord answer;
    double seconds, phase_seconds[PHASES];
    uint64_t wire_bytes;
} RunSummary;

/* The runs of one strategy. After the first that fails, no more are made. */
typedef struct {
    Job *job;
    Measurer *measurer;
    Error *error;
    Benchmark record;
    RunSummary latest;
    bool is_timed;          /* the run under way is one of the repetitions */
    Samples phases[PHASES]; /* of the timed runs */
    void *state;            /* the kind's own, from `begin` to `end` */
} Trial;

/* Every function but `close` is collective. They are listed in the order of their calls. */
typedef struct JobKind {
    /* Loads the tables, and then calls job_set_spec. */
    Status (*open)(Job *job, Error *error);
    /* Sets the members of a new record that only this kind has. */
    void (*label)(const Job *job, Benchmark *record);

    /* Plans what can be planned beforehand. It may find that the strategy does not fit. */
    void (*begin)(Trial *trial);
    /* Works out the right answer, by another method than the engine's. */
    void (*expect)(Job *job, Measurer *measurer, Error *error);
    /* The seconds that a plain copy of the tables takes. */
    double (*time_copy)(const Job *job);
    /* Runs once. Its status says only whether the run fitted in memory. `hook` may be NULL. */
    RunSummary (*run)(Trial *trial, PhaseHook *hook, void *hook_context);
    /* Records the latest run's work, adds this rank's to `own`, and writes any output file. */
    void (*describe)(Trial *trial, RankRecord *own);
    /* Frees the state. Called after every `begin`. */
    void (*end)(Trial *trial);

    /* Fills in the record for the job's strategy and target, without running. */
    Status (*predict)(Job *job, Measurer *measurer, Benchmark *record, Error *error);
    void (*close)(Job *job);
} JobKind;

extern const JobKind job_kind_join, job_kind_query;

static inline bool trial_goes_on(const Trial *trial) {
    return trial->latest.status == RUN_OK && trial->error->status == STATUS_OK;
}

/* Keeps a run as the latest, once its answer has been checked. */
void trial_check(Trial *trial, RunSummary run);

/* Fails if tables of `needed` bytes on this rank would not fit. Collective. */
Status job_check_room(const Job *job, uint64_t needed, Error *error);

/* Sets the target and the spec, once `input_rows` is known. Without a machine file it measures the
 * launch briefly. Collective. */
void job_set_spec(Job *job);

/* A new record for the job's strategy. */
Benchmark job_record(const Job *job);

/* plan_record.c: turns the engine's figures into a record's, for joins and queries, run or
 * predicted. */

PlanRecord record_of_plan(const JoinSpec *spec, const Plan *plan, const Budget *budget);

/* Sets the figures of a rank that repeat exactly. */
void record_work(RankRecord *rank, const Work *work);

/* An operator's predicted time; and that of a whole join or query, with what it is for. */
ForecastRecord record_of_forecast(const Forecast *forecast);
void record_forecast(Execution *execution, const Forecast *forecast, const Target *target,
                     uint32_t nodes);

/* Adds a part to the name of a key. A key of several parts is a line of CSV. */
void record_key_part(Text *name, const char *part, size_t index, size_t parts);
