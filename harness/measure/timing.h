/* Timed repetitions of collective work, through Google Benchmark. */
#pragma once

#include "harness/measure/benchmark_shim.h"
#include "mpi/comm/cluster.h"

#include <jansson.h>

/* Runs `body` on all ranks, `repetitions` times. Google Benchmark knows nothing of MPI, so the
 * first rank alone runs it and calls the others to each repetition. Returns its report there, and
 * NULL on the other ranks. Collective. */
json_t *timing_repeat(const Cluster *cluster, const char *name, int repetitions,
                      BenchmarkBody *body, void *context);
