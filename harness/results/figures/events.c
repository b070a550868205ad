/* The events that the processor and the kernel count, and a record's counts of them per row. */
#include "harness/results/figures.h"

#include <math.h>
#include <string.h>

const char *const event_names[EVENTS] = {"cycles",       "instructions", "branch_misses",
                                         "cache_misses", "tlb_misses",   "cpu_nanoseconds",
                                         "page_faults"};

/* NAN stands for no count at all. */
static double plus(double total, double count) {
    return isnan(total) ? count : isnan(count) ? total : total + count;
}

static double count_in(const EventCounts *counts, Event event) {
    double total = NAN;
    for (size_t i = 0; i < counts->count; i++) {
        const Counts *threads = &counts->items[i].threads;
        bool is_wanted = strcmp(counts->items[i].event, event_names[event]) == 0;
        for (size_t thread = 0; is_wanted && thread < threads->count; thread++) {
            total = plus(total, (double)threads->items[thread]);
        }
    }
    return total;
}

static double count_of_rank(const RankRecord *rank, Event event, Phase wanted) {
    double total = NAN;
    for (Phase phase = 0; phase < PHASES; phase++) {
        if (wanted == phase || wanted == PHASE_NONE) {
            total = plus(total, count_in(&rank->counters[phase], event));
        }
    }
    return total;
}

static double rate_of_kernel(const KernelRecord *kernel, Event event) {
    for (size_t i = 0; i < kernel->counters_per_row.count; i++) {
        if (strcmp(kernel->counters_per_row.items[i].event, event_names[event]) == 0) {
            return kernel->counters_per_row.items[i].count;
        }
    }
    return NAN;
}

double events_per_row(const Benchmark *benchmark, Event event, Phase phase) {
    if (benchmark->kind == BENCHMARK_KERNEL) {
        return phase == PHASE_NONE ? rate_of_kernel(&benchmark->kernel, event) : NAN;
    }
    double total = NAN;
    const RankRecords *ranks = &benchmark->execution.per_rank;
    for (size_t rank = 0; rank < ranks->count; rank++) {
        if (isnan(count_of_rank(&ranks->items[rank], event, PHASE_NONE))) {
            return NAN;
        }
        total = plus(total, count_of_rank(&ranks->items[rank], event, phase));
    }
    return benchmark->input_rows ? total / (double)benchmark->input_rows : NAN;
}
