/* Plots of time against nodes in plain text, within 100 columns. */
#pragma once

#include "harness/results/curves.h"

/* What the plots of one prediction span, so that they can be compared. Starts zeroed. */
typedef struct {
    Spread nodes, seconds;
} PlotRange;

void plot_range_add(PlotRange *range, const Curve *curve);

/* A panel for each curve, as strategies with one time would hide each other in a single one. */
void curve_plot_print(const Curve *curves, size_t count, const PlotRange *range);
