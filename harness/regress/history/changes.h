/* The steps from a series of runs to its changes. For this folder alone. */
#pragma once

#include "harness/regress/history/history.h"

/* changes.c: finds the change points of a series, and decides whether each change is still in
 * effect. */

/* `series_count` is the number of series in the whole history. The more there are, the stronger
 * the evidence that a change needs. */
void changes_find(RunSeries *series, double threshold, size_t series_count);

/* states.c: removes the effect of the machine's performance states from a series of times. */

/* Both arrays have a logarithm for each run. Adjusts each time to what it would be at the median
 * copy time, if the history allows that estimate. Returns whether it did. */
bool states_discount(Samples *times, const Samples *copies);

/* causes.c: says what else moved where a figure changed: a phase, an operator, the input or the
 * machine. */

/* Sets the change's phase and notes, from the series' runs in [start, end), which hold no other
 * change. Returns whether the machine's state could be the cause. */
bool causes_explain(Change *change, const RunSeries *series, size_t start, size_t end);
