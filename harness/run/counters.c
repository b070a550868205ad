/* Counts processor events with PAPI, per thread and phase. */
#include "harness/run/timing.h"

#include "kernels/base/messages.h"

#ifdef WITHOUT_PAPI

Counters *counters_start(int threads) {
    (void)threads;
    warn_once("no hardware counters: this build leaves PAPI out");
    return NULL;
}

void counters_enter(void *context, int thread, Phase phase) {
    (void)context;
    (void)thread;
    (void)phase;
}

void counters_finish(Counters *counters, EventCounts phases[PHASES]) {
    (void)counters;
    (void)phases;
}

#else

#include "harness/results/figures.h"
#include "kernels/base/memory.h"

#include <omp.h>
#include <papi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

static const char *const PAPI_NAMES[EVENTS] = {
    [EVENT_CYCLES] = "PAPI_TOT_CYC",           [EVENT_INSTRUCTIONS] = "PAPI_TOT_INS",
    [EVENT_BRANCH_MISSES] = "PAPI_BR_MSP",     [EVENT_CACHE_MISSES] = "perf::CACHE-MISSES",
    [EVENT_TLB_MISSES] = "PAPI_TLB_DM",        [EVENT_CPU_NANOSECONDS] = "perf::TASK-CLOCK",
    [EVENT_PAGE_FAULTS] = "perf::PAGE-FAULTS",
};

typedef struct {
    int set;
    Event events[EVENTS]; /* those in the set */
    size_t count;
    Phase phase;
    bool entered[PHASES + 1];
    long long totals[PHASES + 1][EVENTS];
} ThreadCounters;

struct Counters {
    int threads;
    ThreadCounters *of;
};

static unsigned long thread_id(void) {
    return (unsigned long)pthread_self();
}

static bool library_is_ready(void) {
    static int state; /* 0 untried, 1 ready, -1 failed */
    if (state == 0) {
        state = PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT &&
                        PAPI_thread_init(thread_id) == PAPI_OK
                    ? 1
                    : -1;
    }
    return state > 0;
}

/* An event may be listed and still be refused, so each is simply tried. */
static void start_thread(ThreadCounters *own) {
    own->set = PAPI_NULL;
    own->phase = PHASE_NONE;
    if (PAPI_create_eventset(&own->set) != PAPI_OK) {
        return;
    }
    for (Event event = 0; event < EVENTS; event++) {
        if (PAPI_add_named_event(own->set, PAPI_NAMES[event]) == PAPI_OK) {
            own->events[own->count++] = event;
        }
    }
    if (own->count && PAPI_start(own->set) != PAPI_OK) {
        own->count = 0;
    }
}

Counters *counters_start(int threads) {
    Counters *counters = memory_new(1, sizeof *counters);
    *counters = (Counters){threads, memory_new((size_t)threads, sizeof(ThreadCounters))};
    if (library_is_ready()) {
#pragma omp parallel
#pragma omp critical
        start_thread(&counters->of[omp_get_thread_num()]);
    }
    const ThreadCounters *first = &counters->of[0];
    if (first->count == 0 || first->events[0] >= EVENT_CPU_NANOSECONDS) {
        warn_once("no hardware counters: PAPI finds none here (a virtual machine, or "
                  "perf_event_paranoid)");
    }
    if (first->count == 0) {
        counters_finish(counters, (EventCounts[PHASES]){{0}});
        return NULL;
    }
    return counters;
}

void counters_enter(void *context, int thread, Phase phase) {
    ThreadCounters *own = &((Counters *)context)->of[thread];
    if (own->count) {
        PAPI_accum(own->set, own->totals[own->phase]);
    }
    own->phase = phase;
    own->entered[phase] = true;
}

static void stop_thread(ThreadCounters *own) {
    if (own->count) {
        PAPI_stop(own->set, own->totals[PHASE_NONE]);
    }
    PAPI_cleanup_eventset(own->set);
    PAPI_destroy_eventset(&own->set);
    PAPI_unregister_thread();
}

static EventCounts phase_counts(const Counters *counters, Phase phase) {
    EventCounts events = {0};
    for (Event event = 0; event < EVENTS; event++) {
        Counts threads = {0};
        for (int thread = 0; thread < counters->threads; thread++) {
            const ThreadCounters *own = &counters->of[thread];
            for (size_t i = 0; i < own->count; i++) {
                if (own->events[i] == event) {
                    LIST_ADD(&threads, (uint64_t)own->totals[phase][i]);
                }
            }
        }
        if (threads.count) {
            LIST_ADD(&events, (EventCount){text_copy(event_names[event]), threads});
        }
    }
    return events;
}

void counters_finish(Counters *counters, EventCounts phases[PHASES]) {
    if (!counters) {
        return;
    }
    if (library_is_ready()) {
#pragma omp parallel
#pragma omp critical
        stop_thread(&counters->of[omp_get_thread_num()]);
    }
    for (Phase phase = 0; phase < PHASES; phase++) {
        if (counters->of[0].entered[phase]) {
            phases[phase] = phase_counts(counters, phase);
        }
    }
    free(counters->of);
    free(counters);
}

#endif
