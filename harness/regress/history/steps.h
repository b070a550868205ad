/* Fits a piecewise-constant function to noisy values. */
#pragma once

#include "harness/results/samples.h"
#include "kernels/base/list.h"

#include <stdbool.h>

/* The values in [start, end) have one level. */
typedef struct {
    size_t start, end;
    double level;
} Segment;

/* Costs are squared distances, in units of the noise. */
typedef struct {
    const Samples *values;
    double noise;           /* the values' standard deviation about their level */
    double step_cost;       /* the penalty for each step */
    double outlier_cost;    /* the most that one value can cost */
    LIST(Segment) segments; /* free `items` */
} StepFit;

/* Finds the segments of least total cost. */
void steps_fit(StepFit *steps);

bool steps_is_outlier(const StepFit *steps, size_t index, double level);
