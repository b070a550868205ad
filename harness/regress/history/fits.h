/* The fits among which trend.c chooses. For this folder alone. */
#pragma once

#include "harness/results/samples.h"

#include <stdbool.h>

/* steps.c: fits a piecewise-constant function to noisy values. */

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

/* ramps.c: distinguishes a gradual drift from the piecewise-constant fit that approximates it. */

/* Fits the values in [start, end). The fit is `from` up to and including `foot`, then linear,
 * and `to` from `top` on. In a constant piece, `foot` equals `top`. */
typedef struct {
    size_t start, foot, top, end;
    double from, to;
} TrendPiece;

typedef LIST(TrendPiece) TrendPieces;

/* Returns the segments as pieces, with a ramp wherever one fits better. Free `items`. */
TrendPieces ramps_fit(const StepFit *steps);

/* noise.c: measures how well noise explains the residuals of a fit, so that fits can be compared.
 */

/* -2 ln of the likelihood, up to a constant, under the noise model that suits the residuals best.
 * They are differences of logarithms, in the order of the runs. The noise is taken to have a
 * standard deviation of at least `least_deviation`, which must be positive. */
double noise_cost(const Samples *residuals, double least_deviation);
