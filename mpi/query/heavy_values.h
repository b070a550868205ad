/* Finds the key values that cause most of an operator's work, independently of what its strategy
 * detected. They are for the printed plan, and are not looked for in a timed run. */
#pragma once

#include "mpi/predict/modelled/frequencies.h"
#include "mpi/query/execution.h"
#include "mpi/query/row_key.h"

/* Samples the key of an operator's input as it passes, if the run was asked to. */
VectorStream *heavy_values_sample(VectorStream *input, size_t number, Side side, const RowKey *key);

/* Replaces sampling for a modelled input. */
void heavy_values_from_model(QueryExecution *run, size_t number, Side side,
                             const Frequencies *frequencies, double rows);

/* Puts what all ranks have seen in the operator's facts. Collective. */
void heavy_values_report(QueryExecution *run, size_t number);

void heavy_values_free(ValueSample *sample);
