/* Finds the change points of a series, and decides whether each change is still in effect. */
#pragma once

#include "harness/regress/history/history.h"

/* `series_count` is the number of series in the whole history. The more there are, the stronger
 * the evidence that a change needs. */
void changes_find(RunSeries *series, double threshold, size_t series_count);
