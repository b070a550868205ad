/* The joins and queries from which the cost of each step is fitted. Each rank runs them alone,
 * as one node of a mirrored cluster (cluster_mirrored), so no link is involved and any number of
 * nodes can be tried. All ranks run at once, so they compete for memory bandwidth as in a real
 * join. Private to this folder. */
#pragma once

#include "kernels/base/list.h"
#include "mpi/plan/cost/speeds.h"
#include "mpi/plan/cost/step_counts.h"

/* fit.c: fits the seconds per step to the measured times of the trials. */

/* One thread did these counts of steps in this many seconds. */
typedef struct {
    double counts[STEPS];
    double seconds;
    double scale; /* in seconds; the equation's error is divided by it */
} Equation;

typedef LIST(Equation) Equations;

/* Replaces the rates, of which only the proportions matter on entry. All stay positive, and
 * those that no equation involves keep their proportion to the rest. */
void fit_rates(const Equations *equations, double step_seconds[STEPS]);

double equation_seconds(const Equation *equation, const double step_seconds[STEPS]);

/* trials.c, join_trials.c and query_trials.c: run the trials. */

/* What the trials share. */
typedef struct {
    const Cluster *cluster; /* the real one */
    Machine machine;
    uint64_t rows;   /* of a narrow trial's larger table */
    bool is_brief;   /* only the most informative trials run */
    int repetitions; /* after a run that warms up */
    double deadline; /* after this time, each trial has one repetition */
    Equations equations;
} TrialSet;

/* Bytes for each of the trial set's rows: the most that a trial touches, and its memory limit. */
enum { TRIAL_ROW_BYTES = 256, TRIAL_RESERVED_ROW_BYTES = 4 * TRIAL_ROW_BYTES };

/* Both add to the equations. Collective. */
void trials_of_joins(TrialSet *trials);
void trials_of_queries(TrialSet *trials);

/* The rest serves those two functions. */

JoinSpec trial_spec(const TrialSet *trials, uint32_t nodes, const Strategy *strategy);

typedef void TrialRun(void *context, PhaseHook *hook, void *hook_context);

/* The processor time of a rank's first thread, by phase. Collective. */
void trial_time(const TrialSet *trials, TrialRun *run, void *context, double seconds[PHASES]);

/* The phases in which cores work and do not wait. */
static inline bool phase_is_work(Phase phase) {
    return phase != PHASE_EXCHANGE && phase != PHASE_WAIT;
}

double trial_work_seconds(const double seconds[PHASES]);

/* Adds the step counts of one phase to the equation, or those of all phases for PHASE_NONE. */
void trial_count(const TrialSet *trials, const StepCounts *counts, Phase phase, Equation *equation);
