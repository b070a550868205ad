/* Turns the engine's figures into a record's, for runs and predictions alike. */
#pragma once

#include "harness/run/job.h"
#include "mpi/exec/join.h"

PlanRecord record_of_plan(const JoinSpec *spec, const Plan *plan, const Budget *budget);

/* Sets the plan and the hot keys. Collective. */
void record_plan(Execution *execution, const Job *job, const JoinSpec *spec, const Plan *plan,
                 const Budget *budget);

/* Compares the plan's hot keys, if it looked for any, with those that exact counts would have
 * given. That takes a scan of the tables. Collective. */
void record_detection(Execution *execution, const Job *job, const JoinSpec *spec, const Plan *plan);

/* The figures of a rank that repeat exactly. */
RankRecord record_of_work(const Work *work);

/* Sets what is said of all nodes' work together. */
void record_totals(Execution *execution, const Job *job, const Work *works);

/* An operator's predicted time; and that of a whole join or query, with what it is for. */
ForecastRecord record_of_forecast(const Forecast *forecast);
void record_forecast(Execution *execution, const Forecast *forecast, const Target *target,
                     uint32_t nodes);

/* Predicts a join's time from every node's work, and records it. A plan that does not fit has none.
 */
void record_join_time(Execution *execution, const Job *job, const Work *works, const Plan *plan,
                      const Budget *budget);
