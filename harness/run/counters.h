/* Counts processor events with PAPI, per thread and phase. An event that the machine does not have
 * is left out, never reported as zero. */
#pragma once

#include "harness/results/benchmark.h"

typedef struct Counters Counters;

/* Starts counting on each OpenMP thread. NULL if nothing can be counted. Says so, once, if there
 * are no hardware counters. */
Counters *counters_start(int threads);

/* A PhaseHook; the context is the Counters. */
void counters_enter(void *context, int thread, Phase phase);

/* Adds the counts of each phase that was entered, and frees the counters. Takes NULL. */
void counters_finish(Counters *counters, EventCounts phases[PHASES]);
