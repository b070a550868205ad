/* The parts of job_kind_join. For this folder alone. */
#pragma once

#include "harness/run/job_kind.h"
#include "mpi/exec/join.h"

Status join_job_open(Job *job, Error *error);
void join_job_close(Job *job);
Status join_job_predict(Job *job, Measurer *measurer, Benchmark *record, Error *error);
void join_prediction_free(struct JoinPrediction *prediction);

/* A strategy's plan, and the memory that it would take. Every run plans again, inside the timer. */
typedef struct {
    Plan plan;
    Budget budget;
    double sizing_seconds;
} SizedPlan;

/* Plans with the job's strategy. Free the plan even after an error. Collective. */
Status join_job_plan(const Job *job, SizedPlan *planned, Error *error);

void join_record_label(const Job *job, Benchmark *record);

/* Sets the plan, the hot keys and the rows' widths. Collective. */
void join_record_plan(Benchmark *record, const Job *job, const SizedPlan *planned);

/* Compares the plan's hot keys, if it looked for any, with those that exact counts would have
 * given. That takes a scan of the tables. Collective. */
void join_record_detection(Execution *execution, const Job *job, const Plan *plan);

/* Sets the load ratio and the passes from every node's work, and the predicted time if the plan
 * fits. */
void join_record_totals(Execution *execution, const Job *job, const Work *works,
                        const SizedPlan *planned);

/* output_rows.c: writes a join's output rows as CSV. */

/* Runs the join, and returns whether its answer was right. */
typedef bool JoinRunner(void *context, const JoinHooks *hooks);

/* Runs the join twice, untimed: once to learn how long each rank's part of the file is, and once to
 * write it. Collective. */
Status output_rows_write(const Cluster *cluster, const char *path, JoinRunner *run, void *context,
                         Error *error);
