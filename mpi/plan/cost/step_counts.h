/* A node's work as counts of the steps that have rates. A forecast multiplies the counts by the
 * rates, and a calibration solves for the rates that explain its trials' times. */
#pragma once

#include "mpi/plan/cost/work.h"

#include <math.h>

/* What a task is done beside, and so whether a link can be busy meanwhile. */
typedef enum { DONE_APART, DONE_SENDING, DONE_ON_ARRIVAL, OCCASIONS } Occasion;

typedef struct {
    Step step;
    Phase phase;
    Occasion occasion;
    double count;
} Task;

enum { MOST_TASKS = 3 * STEPS };

/* Starts with a count of zero. */
typedef struct {
    size_t count;
    Task tasks[MOST_TASKS];
} Effort;

void effort_add_task(Effort *effort, Task task);

/* In the step's usual phase. */
static inline void effort_add(Effort *effort, Step step, double count) {
    effort_add_task(effort, (Task){step, step_phases[step], DONE_APART, count});
}

/* How many of a task's steps each of a rank's threads does. */
static inline double task_share(const Task *task, int threads) {
    return step_is_serial(task->step) ? task->count : task->count / threads;
}

/* The share of random reads in this many bytes that miss a cache. */
static inline double far_share(double bytes, size_t cache_bytes) {
    return 1 - fmin((double)cache_bytes / fmax(bytes, 1), 1);
}

static inline double cold_share(const TableFacts *table) {
    return table->keyed_rows ? fmin(table->cold_rows / (double)table->keyed_rows, 1) : 1;
}

/* Sampling and planning, for a join or an aggregate. */
void effort_of_planning(Effort *effort, const Plan *plan);

typedef struct {
    double hot_moving; /* the share of a side's rows that are hot, and do not stay */
    double sent_bytes; /* roughly, over all nodes */
} Outflow;

/* What is the same for all nodes of a join. */
typedef struct {
    const Plan *plan;
    const Budget *budget;
    const Machine *machine;
    Outflow flows[SIDES];
} JoinTerms;

JoinTerms join_terms(const Plan *plan, const Budget *budget, const Machine *machine);

/* All of a join but reading the tuples of its output, which is its consumer's work; and that work,
 * where the consumer is a checksum. */
void effort_of_join(Effort *effort, const Work *work, const JoinTerms *terms);
void effort_of_checksum(Effort *effort, const Work *work, const JoinTerms *terms);
