/* Finds the rates that best explain how long trials took. */
#pragma once

#include "kernels/base/list.h"
#include "mpi/plan/cost/speeds.h"

/* These steps, done by one thread, took so long. */
typedef struct {
    double counts[STEPS];
    double seconds;
    double scale; /* the seconds against which a miss is judged */
} Equation;

typedef LIST(Equation) Equations;

/* Replaces the rates, which come in as a guess at their proportions. All stay positive, and
 * those that the equations say nothing about keep their proportion to the rest. */
void fit_rates(const Equations *equations, double step_seconds[STEPS]);

double equation_seconds(const Equation *equation, const double step_seconds[STEPS]);
