/* Micro-benchmarks: each kernel, and the exchange, alone on all threads of all ranks. */
#pragma once

#include "harness/results/result.h"
#include "kernels/base/machine.h"

typedef struct Fixture Fixture;

typedef struct {
    const char *name;
    /* One thread's part of a repetition; or if `is_collective`, the whole rank's. */
    void (*run)(Fixture *fixture, int thread);
    /* Whether that part of the latest repetition came out right. */
    bool (*check)(const Fixture *fixture, int thread);
    bool is_collective;
    bool is_skewed; /* its fixture has hot keys to route, and tables whose keys repeat */
} KernelBench;

/* NULL, and an error that lists the names, if there is none. */
const KernelBench *kernel_bench_named(const char *name, Error *error);

/* Adds a round to the result, and returns the record, on the first rank. A kernel whose output is
 * wrong gets an error instead. Collective. */
const Benchmark *kernel_bench_run(const KernelBench *kernel, const char *name,
                                  const Cluster *cluster, const Pinning *pinning, int repetitions,
                                  Result *result, Error *error);
