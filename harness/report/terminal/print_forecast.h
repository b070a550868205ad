/* Predicted times, and the calibration that they rest on, for the terminal. */
#pragma once

#include "harness/results/benchmark.h"
#include "harness/results/machine_file.h"

void print_calibration(const Calibration *calibration);

/* The links that the records' times are for, and what was assumed. Says nothing without times. */
void print_forecast_basis(const Benchmarks *records);

/* The time, what bounds it, and its phases, if it has one. */
void print_forecast(const ForecastRecord *forecast);
