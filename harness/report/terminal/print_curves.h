/* Shows a prediction for several node counts or link rates, within 100 columns. */
#pragma once

#include "harness/results/benchmark.h"

/* The records are of one job, by rising nodes. Prints a table of their times and then, for each
 * rate, a plot and where more nodes stop helping. */
void print_curves(const Benchmarks *records);
