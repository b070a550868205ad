/* Says what else moved where a figure changed: a phase, an operator, the input or the machine. */
#pragma once

#include "harness/regress/history/history.h"

/* Sets the change's phase and notes, from the series' runs in [start, end), which hold no other
 * change. Returns whether the machine's state could be the cause. */
bool causes_explain(Change *change, const RunSeries *series, size_t start, size_t end);
