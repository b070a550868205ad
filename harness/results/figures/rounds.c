/* Makes one record of a benchmark's rounds, and reads figures across them. */
#include "harness/results/figures.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool same_plan(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

const Execution *rounds_execution(const Benchmark *benchmark, size_t number) {
    return number == 0                              ? &benchmark->execution
           : number <= benchmark->other_plans.count ? &benchmark->other_plans.items[number - 1]
                                                    : NULL;
}

const Execution *rounds_execution_of(const Benchmark *benchmark, const char *chosen) {
    for (size_t i = 0; i <= benchmark->other_plans.count; i++) {
        if (same_plan(rounds_execution(benchmark, i)->plan.chosen, chosen)) {
            return rounds_execution(benchmark, i);
        }
    }
    return NULL;
}

PlanTimes rounds_of_plan(const Benchmark *benchmark, const Execution *execution) {
    Samples medians = {0};
    for (size_t i = 0; i < benchmark->timing.rounds.count; i++) {
        const Round *round = &benchmark->timing.rounds.items[i];
        if (same_plan(round->chosen, execution->plan.chosen)) {
            LIST_ADD(&medians, round->median_seconds);
        }
    }
    size_t rounds = medians.count;
    return (PlanTimes){rounds, samples_take_median(&medians)};
}

/* Of a record that has one round. */
static Round round_of(const Benchmark *benchmark) {
    const Timing *timing = &benchmark->timing;
    Round round = {.repetitions = timing->seconds.count,
                   .median_seconds = samples_median_of(&timing->seconds),
                   .copy_seconds = timing->copy_seconds};
    for (Phase phase = 0; phase < PHASES; phase++) {
        Spread spread = execution_phase_spread(&benchmark->execution, phase);
        round.phase_seconds[phase] = fmax(spread.max, benchmark->kernel.phase_seconds[phase]);
        round.mean_phase_seconds[phase] = spread.sum / fmax((double)benchmark->ranks, 1);
    }
    return round;
}

static double median_copy_seconds(const Timing *timing) {
    Samples copies = {0};
    for (size_t i = 0; i < timing->rounds.count; i++) {
        LIST_ADD(&copies, timing->rounds.items[i].copy_seconds);
    }
    return samples_take_median(&copies);
}

static void summarise(Benchmark *benchmark) {
    Timing *timing = &benchmark->timing;
    Samples seconds = samples_copy(timing->seconds.items, timing->seconds.count);
    timing->median_interval = samples_median_interval(&seconds);
    timing->median_seconds = samples_take_median(&seconds);
    timing->rows_per_second = (double)benchmark->input_rows / timing->median_seconds;
    timing->copy_seconds = median_copy_seconds(timing);
    timing->copies = timing->copy_seconds > 0 ? timing->median_seconds / timing->copy_seconds : 0;
}

static void add_phases(Execution *merged, const Execution *round) {
    for (size_t i = 0; i < round->per_rank.count; i++) {
        RankRecord *rank = &merged->per_rank.items[i];
        for (Phase phase = 0; phase < PHASES; phase++) {
            LIST_ADD(&rank->phase_rounds[phase], round->per_rank.items[i].phase_seconds[phase]);
            rank->phase_seconds[phase] = samples_median(&rank->phase_rounds[phase]);
        }
    }
}

static void add_round(Benchmark *merged, const Benchmark *measured) {
    Round round = round_of(measured);
    round.chosen = text_copy(measured->execution.plan.chosen);
    LIST_ADD(&merged->timing.rounds, round);
}

void rounds_start(Benchmark *benchmark) {
    if (benchmark_is_timed(benchmark)) {
        add_round(benchmark, benchmark);
        add_phases(&benchmark->execution, &benchmark->execution);
        summarise(benchmark);
    }
}

/* Adds the round to the execution of its plan, and keeps the plan that most rounds ran in front. */
static void merge_execution(Benchmark *merged, Execution *round) {
    Execution *own = (Execution *)rounds_execution_of(merged, round->plan.chosen);
    if (own) {
        add_phases(own, round);
    } else {
        add_phases(round, round);
        LIST_ADD(&merged->other_plans, *round);
        *round = (Execution){0};
        own = &merged->other_plans.items[merged->other_plans.count - 1];
    }
    if (rounds_of_plan(merged, own).rounds > rounds_of_plan(merged, &merged->execution).rounds) {
        Execution former = merged->execution;
        merged->execution = *own;
        *own = former;
    }
}

static void append(Samples *to, const Samples *from) {
    for (size_t i = 0; i < from->count; i++) {
        LIST_ADD(to, from->items[i]);
    }
}

void rounds_add(Benchmark *merged, Benchmark *later) {
    if (benchmark_is_timed(merged) && !benchmark_is_timed(later)) {
        Benchmark former = *merged;
        *merged = *later;
        *later = former;
    } else if (benchmark_is_timed(merged)) {
        add_round(merged, later);
        append(&merged->timing.seconds, &later->timing.seconds);
        append(&merged->timing.queued_seconds, &later->timing.queued_seconds);
        merge_execution(merged, &later->execution);
        summarise(merged);
    }
    benchmark_free(later);
}

double rounds_phase_seconds(const Benchmark *benchmark, Phase phase) {
    Samples rounds = {0};
    for (size_t i = 0; i < benchmark->timing.rounds.count; i++) {
        LIST_ADD(&rounds, benchmark->timing.rounds.items[i].phase_seconds[phase]);
    }
    return rounds.count ? samples_take_median(&rounds) : round_of(benchmark).phase_seconds[phase];
}

static double total_of(const double seconds[PHASES]) {
    double total = 0;
    for (Phase phase = 0; phase < PHASES; phase++) {
        total += seconds[phase];
    }
    return total;
}

void rounds_divide_time(const Benchmark *benchmark, double seconds[PHASES]) {
    const Timing *timing = &benchmark->timing;
    Round only = round_of(benchmark);
    const Round *rounds = timing->rounds.count > 1 ? timing->rounds.items : &only;
    size_t count = timing->rounds.count > 1 ? timing->rounds.count : 1;
    memset(seconds, 0, PHASES * sizeof *seconds);
    for (size_t i = 0; i < count; i++) {
        /* The rounds of release 0.1.0 have only the longest times. */
        const double *own = total_of(rounds[i].mean_phase_seconds) > 0
                                ? rounds[i].mean_phase_seconds
                                : rounds[i].phase_seconds;
        for (Phase phase = 0; phase < PHASES; phase++) {
            seconds[phase] += own[phase];
        }
    }
    double total = total_of(seconds);
    for (Phase phase = 0; phase < PHASES && total > 0; phase++) {
        seconds[phase] *= timing->median_seconds / total;
    }
}
