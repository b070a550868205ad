/* Takes the machine's changes of state out of a series of times. */
#pragma once

#include "harness/results/samples.h"

#include <stdbool.h>

/* Both have a logarithm for each run. Moves each time to what it would be at the median copy, if
 * the history shows how. Returns whether it did. */
bool states_discount(Samples *times, const Samples *copies);
