/* Where a query's work is, for the terminal and the report. */
#pragma once

#include "harness/results/benchmark.h"

/* Over the ranks. All zero in a prediction. */
Spread operator_seconds(const OperatorRecord *op);

/* Sentences that name the operator whose busiest node has the most rows, and its heaviest values.
 * The caller frees them. */
char *query_costs(const Execution *execution);
