/* Fits the seconds per step to the measured times of the trials. */
#pragma once

#include "kernels/base/list.h"
#include "mpi/plan/cost/speeds.h"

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
