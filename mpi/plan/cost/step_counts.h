/* Converts a node's Work into counts of the elementary steps of speeds.h. A count is in its
 * step's own unit: rows, tuples, bytes or words. The model is linear:
 *
 *   CPU seconds = sum over steps of count * step_seconds[step] / threads
 *
 * Serial steps are not divided by the threads. A forecast evaluates this sum, and a calibration
 * solves it for the step_seconds that explain its trials' times. */
#pragma once

#include "mpi/plan/cost/work.h"

#include <math.h>

/* When a step runs relative to the exchange, which decides whether a transfer can overlap it. */
typedef enum { OUTSIDE_EXCHANGE, WHILE_SENDING, WHILE_RECEIVING, STEP_TIMINGS } StepTiming;

typedef struct {
    Step step;
    Phase phase;
    StepTiming timing;
    double count;
} StepCount;

enum { MOST_STEP_COUNTS = 3 * STEPS };

/* Starts zeroed. */
typedef struct {
    size_t count;
    StepCount items[MOST_STEP_COUNTS];
} StepCounts;

void step_counts_append(StepCounts *counts, StepCount item);

/* Adds steps that run in their usual phase, outside the exchange. */
static inline void step_counts_add(StepCounts *counts, Step step, double count) {
    step_counts_append(counts, (StepCount){step, step_phases[step], OUTSIDE_EXCHANGE, count});
}

/* How many of these steps each of a rank's threads does. */
static inline double step_count_per_thread(const StepCount *item, int threads) {
    return step_is_serial(item->step) ? item->count : item->count / threads;
}

/* The fraction of uniformly random reads in `bytes` of memory that miss a cache of this size. */
static inline double cache_miss_share(double bytes, size_t cache_bytes) {
    return 1 - fmin((double)cache_bytes / fmax(bytes, 1), 1);
}

/* Sampling and planning, for a join or an aggregate. */
void step_counts_add_planning(StepCounts *counts, const Plan *plan);

typedef struct {
    double hot_moving; /* the fraction of a side's rows that are hot and change node */
    double sent_bytes; /* roughly, over all nodes */
} SentRows;

/* The inputs that are the same for all nodes of a join. */
typedef struct {
    const Plan *plan;
    const Budget *budget;
    const Machine *machine;
    SentRows flows[SIDES];
} JoinCostInput;

JoinCostInput join_cost_input(const Plan *plan, const Budget *budget, const Machine *machine);

/* The first counts all of a join except reading its output's tuples, which the consumer does.
 * The second counts that reading when the consumer is the checksum. */
void step_counts_add_join(StepCounts *counts, const Work *work, const JoinCostInput *input);
void step_counts_add_checksum(StepCounts *counts, const Work *work, const JoinCostInput *input);

/* pipeline_steps.c: the steps of a query's exchanges and joins. */

/* A side's exchange, which has `rows` on this node and sends `bytes`. */
void step_counts_add_pipeline_exchange(StepCounts *counts, const Plan *plan, Side side, double rows,
                                       double bytes);

/* step_counts_add_join turns to this. */
void step_counts_add_pipeline_join(StepCounts *counts, const Work *work,
                                   const JoinCostInput *input);
