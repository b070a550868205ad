/* Decides whether a benchmark has regressed. docs/regressions.md gives the method, and
 * docs/figures.md its measured rates of error. */
#pragma once

#include "harness/results/benchmark.h"
#include "kernels/base/numbers.h"
#include "kernels/base/text.h"

/* The slowdown from which time counts, unless the user names another. */
static const double GATE_THRESHOLD = 0.15;

/* Where rounds are too few or too unlike to show how launches differ, a change must exceed this. */
static const double LAUNCH_NOISE = 0.35;

/* How far an exact figure may grow. A query's memory is not exact, since how much its aggregates
 * spill depends on which thread took which rows. */
static const double EXACT_TOLERANCE = 1.005, QUERY_MEMORY_TOLERANCE = 1.25,
                    QUERY_MEMORY_SLACK = 2 * MIB;

/* The most of a quiet repetition's time that a thread may have waited for a core. */
static const double QUIET_SHARE = 0.03;

/* Copy yardsticks within this factor show the machine in one state. */
static const double SAME_COPY = 1.15;

static inline bool copies_are_alike(double a, double b) {
    return a <= b * SAME_COPY && b <= a * SAME_COPY;
}

enum { OLD, NEW };

/* From the best to the worst. */
typedef enum {
    OUTCOME_SAME,
    OUTCOME_FASTER,
    OUTCOME_NEW,
    OUTCOME_UNCLEAR, /* the machine could be the cause, or could hide one */
    OUTCOME_REGRESSED,
    OUTCOME_FAILED,
    OUTCOMES
} Outcome;

typedef struct {
    Outcome outcome;
    double seconds[2]; /* old and new, as compared; 0 if something other than time decided */
    bool has_few_rounds;
    Text reasons; /* a line for each; free `data` */
} Judgement;

/* Of a judgement that has times. 0.1 is 10% slower. */
static inline double judgement_change(const Judgement *judgement) {
    return judgement->seconds[NEW] / judgement->seconds[OLD] - 1;
}

/* Each side has the benchmark's records, one from each launch that ran it, and may be empty.
 * `threshold` is the slowdown, as a fraction, from which time counts. */
Judgement gate_judge(const Benchmarks sides[2], size_t new_launches, double threshold);

/* The part of that which concerns time. Both sides have records, and all are timed. */
Judgement gate_judge_time(const Benchmarks sides[2], double threshold);

/* One launch's time as gate_judge_time takes it, and the copy yardstick of the same rounds. */
typedef struct {
    double seconds, copy_seconds;
    Interval range; /* from the fastest of those rounds to the slowest */
} LaunchTime;

LaunchTime gate_launch_time(const Benchmark *record);

/* A phase's time on the rank where it is longest, as the median over the launches. */
double gate_phase_seconds(const Benchmarks *launches, Phase phase);

/* The phase that adds most to the slower launches' time, or PHASE_NONE. */
Phase gate_slower_phase(const Benchmarks *faster, const Benchmarks *slower);
