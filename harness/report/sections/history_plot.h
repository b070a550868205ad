#pragma once

#include "harness/regress/history/history.h"
#include "harness/report/html/plot.h"

/* One measure of a series that has at least two runs, with its changes marked. */
Plot history_plot(const RunSeries *series, Measure measure);
