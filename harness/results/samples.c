#include "harness/results/samples.h"

#include "kernels/base/memory.h"

#include <math.h>
#include <stdlib.h>

Samples samples_copy(const double *values, size_t count) {
    Samples samples = {0};
    for (size_t i = 0; i < count; i++) {
        LIST_ADD(&samples, values[i]);
    }
    return samples;
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double samples_median(Samples *samples) {
    if (samples->count == 0) {
        return 0;
    }
    qsort(samples->items, samples->count, sizeof(double), compare_doubles);
    return (samples->items[(samples->count - 1) / 2] + samples->items[samples->count / 2]) / 2;
}

double samples_median_of(const Samples *samples) {
    Samples copy = samples_copy(samples->items, samples->count);
    return samples_take_median(&copy);
}

double samples_mean(const Samples *samples) {
    double mean = 0;
    for (size_t i = 0; i < samples->count; i++) {
        mean += samples->items[i] / (double)samples->count;
    }
    return mean;
}

double samples_variance(const Samples *samples) {
    double mean = samples_mean(samples);
    double variance = 0;
    for (size_t i = 0; samples->count > 1 && i < samples->count; i++) {
        variance += pow(samples->items[i] - mean, 2) / (double)(samples->count - 1);
    }
    return variance;
}

/* The chance that exactly `below` of `count` values fall under the true median. */
static double chance_of(size_t below, size_t count) {
    double n = (double)count;
    double k = (double)below;
    return exp(lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) - n * log(2));
}

Interval samples_median_interval(Samples *samples) {
    size_t count = samples->count;
    if (count == 0) {
        return (Interval){0};
    }
    samples_median(samples);
    size_t cut = 0;
    double missed = 2 * chance_of(0, count);
    while (missed + 2 * chance_of(cut + 1, count) <= 0.05) {
        missed += 2 * chance_of(++cut, count);
    }
    return (Interval){samples->items[cut], samples->items[count - 1 - cut], fmax(1 - missed, 0)};
}

double samples_take_median(Samples *samples) {
    double median = samples_median(samples);
    free(samples->items);
    *samples = (Samples){0};
    return median;
}
