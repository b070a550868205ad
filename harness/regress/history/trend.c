/* Measures the noise, fits steps and then ramps, and keeps the shifts that are large enough. */
#include "harness/regress/history/trend.h"

#include "harness/regress/history/ramps.h"

#include <math.h>
#include <stdlib.h>

/* From the differences of neighbours, which a step or an outlier changes only once or twice. Their
 * median gives a first scale, and their mean square within a few of that a steadier one. */
static double noise_of(const Samples *values) {
    static const double MEDIAN_TO_DEVIATION = 1.4826, REACH = 3.5;
    Samples jumps = {0};
    for (size_t i = 1; i < values->count; i++) {
        LIST_ADD(&jumps, fabs(values->items[i] - values->items[i - 1]));
    }
    double rough = MEDIAN_TO_DEVIATION * samples_median(&jumps);
    double squares = 0;
    size_t count = 0;
    for (; count < jumps.count && jumps.items[count] <= REACH * rough; count++) {
        squares += jumps.items[count] * jumps.items[count];
    }
    free(jumps.items);
    return sqrt(squares / 2 / fmax((double)count, 1));
}

static bool repeats(const Samples *values) {
    size_t changes = 0;
    for (size_t i = 1; i < values->count; i++) {
        changes += values->items[i] != values->items[i - 1];
    }
    return 2 * changes <= values->count;
}

/* Each value is a level, unless it lies alone between two that agree. */
static Stretches exact_stretches(const Samples *values) {
    Stretches stretches = {0};
    const double *x = values->items;
    for (size_t i = 0; i < values->count; i++) {
        Stretch *open = i ? &stretches.items[stretches.count - 1] : NULL;
        if (open && (x[i] == open->to || (i + 1 < values->count && x[i + 1] == open->to))) {
            open->end++;
        } else {
            LIST_ADD(&stretches, (Stretch){i, i, i, i + 1, x[i], x[i]});
        }
    }
    return stretches;
}

/* The best of N places for a step saves about 2 ln N by chance, so a step costs that and a margin.
 * Few values give an unsure noise, and need more. Two outliers cost just less than one step: so it
 * takes three values to make a level at either end, and five to make one that is left again. */
static Staircase staircase_for(const Samples *values, TrendRules rules) {
    static const double MARGIN = 4, UNSURE_VALUES = 10, LEAST_NOISE = 0.2;
    double count = (double)values->count;
    double step_cost =
        (2 * log(count * (double)rules.series_count) + MARGIN) * (1 + UNSURE_VALUES / count);
    return (Staircase){values, fmax(noise_of(values), LEAST_NOISE * rules.least_shift), step_cost,
                       .outlier_cost = step_cost / 2.1};
}

static Shifts shifts_between(const Stretches *stretches) {
    Shifts shifts = {0};
    for (size_t i = 0; i < stretches->count; i++) {
        const Stretch *own = &stretches->items[i];
        if (i > 0) {
            LIST_ADD(&shifts, (Shift){own->start, own->start, own[-1].to, .to = own->from});
        }
        if (own->top > own->foot) {
            LIST_ADD(&shifts, (Shift){own->foot + 1, own->top, own->from, .to = own->to});
        }
    }
    return shifts;
}

/* Small shifts add up to a drift, from the lowest or highest level since the last large shift. */
static Shifts large_shifts(const Shifts *all, double least) {
    Shifts large = {0};
    for (size_t i = 0, unused = 0; i < all->count; i++) {
        Shift shift = all->items[i];
        for (size_t j = i; j > unused && fabs(shift.to - shift.from) < least; j--) {
            shift.first = all->items[j - 1].first;
            shift.from = all->items[j - 1].from;
        }
        if (fabs(shift.to - shift.from) >= least) {
            LIST_ADD(&large, shift);
            unused = i + 1;
        }
    }
    return large;
}

/* Whether a later level is nearer to the old one than to the new, and no real rise over it. */
static bool was_undone(const Shift *rise, const Stretches *stretches, double noise, double least) {
    static const double SURE = 3;
    double old_count = 1;
    bool is_back = false;
    for (const Stretch *own = stretches->items; own < stretches->items + stretches->count; own++) {
        double count = (double)(own->end - own->start);
        old_count = own->start < rise->first ? count : old_count;
        double room = fmax(least, SURE * noise * sqrt(1 / old_count + 1 / count));
        is_back |= own->start > rise->last &&
                   fmin(own->from, own->to) - rise->from < fmin(room, (rise->to - rise->from) / 2);
    }
    return is_back;
}

Trend trend_of(const Samples *values, TrendRules rules) {
    Trend trend = {0};
    if (values->count == 0) {
        return trend;
    }
    Staircase stairs = {0};
    Stretches stretches = {0};
    if (rules.may_repeat && repeats(values)) {
        stretches = exact_stretches(values);
    } else {
        stairs = staircase_for(values, rules);
        steps_fit(&stairs);
        stretches = ramps_fit(&stairs);
        double level = stretches.items[stretches.count - 1].to;
        trend.ends_high = values->items[values->count - 1] > level + rules.least_shift &&
                          steps_is_outlier(&stairs, values->count - 1, level);
    }
    Shifts all = shifts_between(&stretches);
    trend.shifts = large_shifts(&all, rules.least_shift);
    for (Shift *shift = trend.shifts.items; shift < trend.shifts.items + trend.shifts.count;
         shift++) {
        shift->was_undone = shift->to > shift->from &&
                            was_undone(shift, &stretches, stairs.noise, rules.least_shift);
    }
    free(all.items);
    free(stretches.items);
    free(stairs.treads.items);
    return trend;
}
