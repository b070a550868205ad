/* Predicted time against nodes, and where more nodes stop helping. */
#pragma once

#include "harness/results/benchmark.h"

/* Predictions that differ only in their nodes, fewest first: one job, strategy and link. */
typedef Benchmarks Curve;
typedef LIST(Curve) Curves;

/* The curves come in the order of their first records. Measured records are left out. */
Curves curves_of(const Benchmarks *records);
void curves_free(Curves *curves);

/* 0 if the plan does not fit in memory. */
static inline double curve_seconds(const Benchmark *record) {
    return record->execution.forecast.predicted_seconds;
}

/* In Gbit/s; 0 if the nodes all share a host. */
double curve_link_rate(const Curve *curve);

/* More nodes help while each doubling takes at least this part off the time. */
static const double CURVE_LEAST_GAIN = 0.1;

/* The first record that no more nodes improve on by that much: the last, if they help to the end.
 * NULL if none has a time. */
const Benchmark *curve_knee(const Curve *curve);
