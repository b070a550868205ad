/* Measures how well noise explains the residuals of a fit, so that fits can be compared. */
#pragma once

#include "harness/results/samples.h"

/* -2 ln of the likelihood, up to a constant, under the noise model that suits the residuals best.
 * They are differences of logarithms, in the order of the runs. The noise is taken to have a
 * standard deviation of at least `least_deviation`, which must be positive. */
double noise_cost(const Samples *residuals, double least_deviation);
