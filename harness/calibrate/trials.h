/* The joins and queries from which the cores' rates are found. Each rank runs them by itself, as
 * one node of a mirrored cluster, so no link takes part and any number of nodes can be tried. All
 * ranks do so at once, and share their host's memory as they will in a join. For this folder alone.
 */
#pragma once

#include "harness/calibrate/fit.h"
#include "mpi/plan/cost/step_counts.h"

/* What the trials share. */
typedef struct {
    const Cluster *cluster; /* the real one */
    Machine machine;
    uint64_t rows;   /* of a narrow trial's larger table */
    bool is_brief;   /* only the trials that tell most */
    int repetitions; /* after a run that warms up */
    double deadline; /* past which there is only one */
    Equations equations;
} TrialSet;

/* For each of the bench's rows: the most memory that a trial takes, and its memory limit. */
enum { TRIAL_ROW_BYTES = 256, TRIAL_RESERVED_ROW_BYTES = 4 * TRIAL_ROW_BYTES };

/* Both add to the equations. Collective. */
void trials_of_joins(TrialSet *trials);
void trials_of_queries(TrialSet *trials);

/* For those two: */

JoinSpec trial_spec(const TrialSet *trials, uint32_t nodes, const Strategy *strategy);

typedef void TrialRun(void *context, PhaseHook *hook, void *hook_context);

/* The processor time of a rank's first thread, by phase. Collective. */
void trial_time(const TrialSet *trials, TrialRun *run, void *context, double seconds[PHASES]);

/* The phases in which cores work and do not wait. */
static inline bool phase_is_work(Phase phase) {
    return phase != PHASE_EXCHANGE && phase != PHASE_WAIT;
}

double trial_work_seconds(const double seconds[PHASES]);

/* Adds the effort's tasks of one phase, or with PHASE_NONE of all. */
void trial_count(const TrialSet *trials, const StepCounts *counts, Phase phase, Equation *equation);
