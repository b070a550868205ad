/* Timed repetitions of collective work, through Google Benchmark. */
#pragma once

#include "harness/host/pinning.h"
#include "harness/results/benchmark.h"
#include "harness/run/benchmark_shim.h"

/* Runs `body` on all ranks, `repetitions` times, and adds its times to the benchmark's. Google
 * Benchmark knows nothing of MPI, so the first rank alone runs it and calls the others to each
 * repetition. Returns its report there, for result_add, and NULL on the other ranks. Collective. */
char *timing_repeat(const Cluster *cluster, const Pinning *pinning, Benchmark *benchmark,
                    int repetitions, BenchmarkBody *body, void *context);
