/* Turns the work of a finished run's operators into time. For this folder alone. */
#pragma once

#include "mpi/query/execution.h"

/* Counts steps that a Work does not imply, for the operator being charged. For the main thread. */
void pricing_note(const QueryExecution *run, uint32_t node, Step step, double count);

/* What one node did for an operator. */
void pricing_step_counts(StepCounts *counts, const QueryExecution *run, size_t number,
                         const OperatorWork *work);

/* Collective. */
Forecast pricing_forecast(const QueryExecution *run, size_t number, const Speeds *speeds);
