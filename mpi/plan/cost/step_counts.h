/* A node's work as counts of the steps that have rates. A forecast multiplies the counts by the
 * rates, and a calibration solves for the rates that explain its trials' times. */
#pragma once

#include "mpi/plan/cost/work.h"

#include <math.h>

/* What a task is done beside, and so whether a link can be busy meanwhile. */
typedef enum { OUTSIDE_EXCHANGE, WHILE_SENDING, WHILE_RECEIVING, STEP_TIMINGS } StepTiming;

typedef struct {
    Step step;
    Phase phase;
    StepTiming timing;
    double count;
} StepCount;

enum { MOST_STEP_COUNTS = 3 * STEPS };

/* Starts with a count of zero. */
typedef struct {
    size_t count;
    StepCount tasks[MOST_STEP_COUNTS];
} StepCounts;

void step_counts_append(StepCounts *counts, StepCount task);

/* In the step's usual phase. */
static inline void step_counts_add(StepCounts *counts, Step step, double count) {
    step_counts_append(counts, (StepCount){step, step_phases[step], OUTSIDE_EXCHANGE, count});
}

/* How many of a task's steps each of a rank's threads does. */
static inline double step_count_per_thread(const StepCount *task, int threads) {
    return step_is_serial(task->step) ? task->count : task->count / threads;
}

/* The share of random reads in this many bytes that miss a cache. */
static inline double cache_miss_share(double bytes, size_t cache_bytes) {
    return 1 - fmin((double)cache_bytes / fmax(bytes, 1), 1);
}

static inline double table_facts_cold_share(const TableFacts *table) {
    return table->keyed_rows ? fmin(table->cold_rows / (double)table->keyed_rows, 1) : 1;
}

/* Sampling and planning, for a join or an aggregate. */
void step_counts_add_planning(StepCounts *counts, const Plan *plan);

typedef struct {
    double hot_moving; /* the share of a side's rows that are hot, and do not stay */
    double sent_bytes; /* roughly, over all nodes */
} SentRows;

/* What is the same for all nodes of a join. */
typedef struct {
    const Plan *plan;
    const Budget *budget;
    const Machine *machine;
    SentRows flows[SIDES];
} JoinCostInput;

JoinCostInput join_cost_input(const Plan *plan, const Budget *budget, const Machine *machine);

/* All of a join but reading the tuples of its output, which is its consumer's work; and that work,
 * where the consumer is a checksum. */
void step_counts_add_join(StepCounts *counts, const Work *work, const JoinCostInput *terms);
void step_counts_add_checksum(StepCounts *counts, const Work *work, const JoinCostInput *terms);
