/* Finds the steps and drifts in a sequence of noisy values. They are logarithms, so that a shift is
 * a ratio. */
#pragma once

#include "harness/results/samples.h"
#include "kernels/base/list.h"

#include <stdbool.h>

typedef struct {
    double least_shift;  /* a smaller shift counts only as part of a drift */
    size_t series_count; /* of those that are searched together; more need stronger evidence */
    /* the figure may be deterministic, and then one value is enough for a step */
    bool may_repeat;
} TrendRules;

typedef struct {
    size_t first, last; /* the first value off the old level, and the first on the new one */
    double from, to;
    bool was_undone; /* a rise, after which the values came back */
} Shift;

typedef LIST(Shift) Shifts;

typedef struct {
    Shifts shifts;  /* free `items` */
    bool ends_high; /* the last value is far above its level */
} Trend;

Trend trend_of(const Samples *values, TrendRules rules);
