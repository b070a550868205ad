/* Removes the effect of the machine's performance states from a series of times. */
#pragma once

#include "harness/results/samples.h"

#include <stdbool.h>

/* Both arrays have a logarithm for each run. Adjusts each time to what it would be at the median
 * copy time, if the history allows that estimate. Returns whether it did. */
bool states_discount(Samples *times, const Samples *copies);
