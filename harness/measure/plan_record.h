/* Turns the engine's figures into a record's, for runs and predictions alike. */
#pragma once

#include "harness/measure/job.h"
#include "mpi/exec/join.h"

/* Sets the plan and the hot keys. Collective. */
void record_plan(Execution *execution, const Job *job, const JoinSpec *spec, const Plan *plan,
                 uint32_t passes);

/* Compares the plan's hot keys, if it looked for any, with those that exact counts would have
 * given. That takes a scan of the tables. Collective. */
void record_detection(Execution *execution, const Job *job, const JoinSpec *spec, const Plan *plan);

/* The figures of a rank that repeat exactly. */
RankRecord record_of_load(const NodeLoad *load);
