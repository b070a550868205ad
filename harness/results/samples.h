/* Summaries of repeated measurements. */
#pragma once

#include "kernels/base/list.h"

typedef LIST(double) Samples;

Samples samples_copy(const double *values, size_t count);

/* Sorts the values. Zero if there are none. */
double samples_median(Samples *samples);

/* The median, after which the samples are freed. */
double samples_take_median(Samples *samples);

/* The median, leaving the values in their order. */
double samples_median_of(const Samples *samples);
double samples_mean(const Samples *samples);

/* The sample variance; zero for fewer than two values. */
double samples_variance(const Samples *samples);

typedef struct {
    double low, high;
    double confidence;
} Interval;

/* The narrowest pair of order statistics that holds the true median with 95% confidence, whatever
 * the distribution. Under six values cannot give that much, and get their whole range. */
Interval samples_median_interval(Samples *samples);
