/* The figures that are derived from records. */
#pragma once

#include "datasets/generate/workload.h"
#include "harness/results/result.h"

/* figures.c: the figures of a record that other programs read, in RESULT lines and in the CSV. */

/* NAN where the record has none. A new member would shift the later columns of the CSV, so a new
 * column goes at the end of write_line in report/csv.c instead. */
typedef struct {
    double median_seconds, low_seconds, high_seconds, rows_per_second, copies, output_rows,
        load_ratio, bytes_sent, peak_join_bytes, passes, first_seconds, encode_seconds, wire_bytes,
        max_bytes_received, left_row_bytes, right_row_bytes, predicted_seconds;
} Figures;

enum { FIGURES = sizeof(Figures) / sizeof(double) };

Figures figures_of(const Benchmark *benchmark);
const char *figure_name(size_t number);
double figure_in(const Figures *figures, size_t number);
void figure_print(FILE *out, double value);

/* NAN unless it was given, but an exponent is known wherever there are Zipf keys. */
double figure_of_knob(const Benchmark *benchmark, Knob knob);

/* A line for each benchmark, as "RESULT name=... status=ok median_seconds=...". */
void figures_print_lines(const Result *result);

/* rounds.c: makes one record of a benchmark's rounds, and reads figures across them. */

/* Makes a fresh measurement the first round of its record. */
void rounds_start(Benchmark *benchmark);

/* Takes a later measurement of the same benchmark. One failed round fails the benchmark. */
void rounds_add(Benchmark *merged, Benchmark *later);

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

/* events.c: the events that the processor and the kernel count, and a record's counts of them per
 * row. */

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
