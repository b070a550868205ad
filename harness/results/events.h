/* The events that the processor and the kernel count, and a record's counts of them per row. */
#pragma once

#include "harness/results/benchmark.h"

typedef enum {
    EVENT_CYCLES,
    EVENT_INSTRUCTIONS,
    EVENT_BRANCH_MISSES,
    EVENT_CACHE_MISSES,
    EVENT_TLB_MISSES,
    EVENT_CPU_NANOSECONDS, /* from here on they need no hardware counters */
    EVENT_PAGE_FAULTS,
    EVENTS,
} Event;

extern const char *const event_names[EVENTS];

/* The count over all ranks and threads, divided by the input rows. PHASE_NONE stands for all phases
 * together. NAN if it was not counted, or only on some of the ranks. */
double events_per_row(const Benchmark *benchmark, Event event, Phase phase);
