/* Makes one record of a benchmark's rounds, and reads figures across them. */
#pragma once

#include "harness/results/benchmark.h"

/* Makes a fresh measurement the first round of its record. */
void rounds_start(Benchmark *benchmark);

/* Takes a later measurement of the same benchmark. One failed round fails the benchmark. */
void rounds_add(Benchmark *standing, Benchmark *later);

/* The benchmark's `execution` is number 0, and its other plans follow. NULL past the last. */
const Execution *rounds_execution(const Benchmark *benchmark, size_t number);

/* The execution of the plan that `auto` calls `chosen`, or NULL. Other strategies choose nothing,
 * and NULL finds their only one. */
const Execution *rounds_execution_of(const Benchmark *benchmark, const char *chosen);

/* The rounds that ran one plan, and the median of their times. */
typedef struct {
    size_t rounds;
    double median_seconds;
} PlanTimes;

PlanTimes rounds_of_plan(const Benchmark *benchmark, const Execution *execution);

/* A phase's time on the rank where it is longest, as the median over rounds. */
double rounds_phase_seconds(const Benchmark *benchmark, Phase phase);

/* Divides the median time among the phases, by their shares over all ranks and rounds. */
void rounds_divide_time(const Benchmark *benchmark, double seconds[PHASES]);
