/* Finds a series' changes, and judges whether each still stands. */
#pragma once

#include "harness/regress/history/history.h"

/* `series_count` is that of the whole history, among whose series the false alarms are shared. */
void changes_find(RunSeries *series, double threshold, size_t series_count);
