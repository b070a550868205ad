/* Finds the values of an operator's keys that make most of its work, whatever its strategy saw. It
 * is for the plan that is printed, and has no part in a timed run. */
#pragma once

#include "mpi/query/execution.h"
#include "mpi/query/modelled/frequencies.h"

/* Samples these columns of an operator's input as it passes, if the run was asked to. */
VectorStream *heavy_values_sample(VectorStream *input, size_t number, Side side,
                                  const uint16_t *places, size_t count);

/* In place of that, for an input that is modelled. */
void heavy_values_from_model(QueryExecution *run, size_t number, Side side,
                             const Frequencies *frequencies, double rows);

/* Puts what all ranks have seen in the operator's facts. Collective. */
void heavy_values_report(QueryExecution *run, size_t number);

void heavy_values_free(ValueSample *sample);
