/* Timed repetitions of collective work, through Google Benchmark. */
#pragma once

#include "harness/host/pinning.h"
#include "harness/results/benchmark.h"
#include "harness/run/benchmark_shim.h"
#include "mpi/plan/join_spec.h"

/* Runs `body` on all ranks, `repetitions` times, and adds its times to the benchmark's. Google
 * Benchmark knows nothing of MPI, so the first rank alone runs it and calls the others to each
 * repetition. Returns its report there, for result_add, and NULL on the other ranks. Collective. */
char *timing_repeat(const Cluster *cluster, const Pinning *pinning, Benchmark *benchmark,
                    int repetitions, BenchmarkBody *body, void *context);

/* copy_time.c: the time of a plain copy of the tables, which is the unit of the figure "copies". */

/* The seconds that all threads take to memcpy both tables between touched huge pages, as the median
 * of a few. It keeps within the spec's memory limit. Collective. */
double copy_time(const Cluster *cluster, const Table tables[SIDES], const JoinSpec *spec);

/* counters.c: counts processor events with PAPI, per thread and phase. An event that the machine
 * does not have is left out, never reported as zero. */

typedef struct Counters Counters;

/* Starts counting on each OpenMP thread. NULL if nothing can be counted. Says so, once, if there
 * are no hardware counters. */
Counters *counters_start(int threads);

/* A PhaseHook; the context is the Counters. */
void counters_enter(void *context, int thread, Phase phase);

/* Adds the counts of each phase that was entered, and frees the counters. Takes NULL. */
void counters_finish(Counters *counters, EventCounts phases[PHASES]);
