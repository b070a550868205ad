/* Turns the engine's figures into a record's, for joins and queries, run or predicted. */
#pragma once

#include "harness/calibrate/target.h"
#include "harness/results/benchmark.h"
#include "kernels/base/text.h"
#include "mpi/exec/join.h"

PlanRecord record_of_plan(const JoinSpec *spec, const Plan *plan, const Budget *budget);

/* Sets the figures of a rank that repeat exactly. */
void record_work(RankRecord *rank, const Work *work);

/* An operator's predicted time; and that of a whole join or query, with what it is for. */
ForecastRecord record_of_forecast(const Forecast *forecast);
void record_forecast(Execution *execution, const Forecast *forecast, const Target *target,
                     uint32_t nodes);

/* Adds a part to the name of a key. A key of several parts is a line of CSV. */
void record_key_part(Text *name, const char *part, size_t index, size_t parts);
