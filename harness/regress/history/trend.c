/* Change-point detection by penalised likelihood. Steps and ramps are first fitted as if the noise
 * were independent from run to run. Noise that is autocorrelated, or has two modes, makes such a
 * fit find too many, so it is repeated with ever higher penalties until none is left. Of these
 * candidates, the one is taken whose shifts and residuals (noise.c) cost least together. */
#include "harness/regress/history/trend.h"

#include "harness/regress/history/fits.h"

#include <math.h>
#include <stdlib.h>

/* Estimates the noise from the differences of neighbours, of which a step or an outlier affects
 * only one or two. Their median gives a first scale, and the root mean square of those within a
 * few times that scale gives a more stable one. */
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

/* For a figure without noise. Each new value starts a level, unless it is a single one between
 * two equal values. */
static TrendPieces exact_pieces(const Samples *values) {
    TrendPieces pieces = {0};
    const double *x = values->items;
    for (size_t i = 0; i < values->count; i++) {
        TrendPiece *open = i ? &pieces.items[pieces.count - 1] : NULL;
        if (open && (x[i] == open->to || (i + 1 < values->count && x[i + 1] == open->to))) {
            open->end++;
        } else {
            LIST_ADD(&pieces, (TrendPiece){i, i, i, i + 1, x[i], x[i]});
        }
    }
    return pieces;
}

/* Noise far below the threshold is rounded up, so that nearly exact values have no tiny steps. */
static double least_noise(TrendRules rules) {
    return fmax(0.2 * rules.least_shift, 1e-6);
}

/* The best of N positions for a step saves about 2 ln N by chance, so a step's penalty is that
 * plus a margin. The margin is larger for few values, whose noise estimate is uncertain. Two
 * outliers cost just less than one step, so a new level needs three values at either end of the
 * series, and five in the middle. */
static StepFit step_fit_for(const Samples *values, TrendRules rules) {
    static const double MARGIN = 4, UNSURE_VALUES = 10;
    double count = (double)values->count;
    double step_cost =
        (2 * log(count * (double)rules.series_count) + MARGIN) * (1 + UNSURE_VALUES / count);
    return (StepFit){values, fmax(noise_of(values), least_noise(rules)), step_cost,
                     .outlier_cost = step_cost / 2.1};
}

static Shifts shifts_between(const TrendPieces *pieces) {
    Shifts shifts = {0};
    for (size_t i = 0; i < pieces->count; i++) {
        const TrendPiece *own = &pieces->items[i];
        if (i > 0) {
            LIST_ADD(&shifts, (Shift){own->start, own->start, own[-1].to, .to = own->from});
        }
        if (own->top > own->foot) {
            LIST_ADD(&shifts, (Shift){own->foot + 1, own->top, own->from, .to = own->to});
        }
    }
    return shifts;
}

static double level_at(const TrendPiece *piece, size_t at) {
    if (at <= piece->foot || at >= piece->top) {
        return at <= piece->foot ? piece->from : piece->to;
    }
    double done = (double)(at - piece->foot) / (double)(piece->top - piece->foot);
    return piece->from + done * (piece->to - piece->from);
}

/* In the units of noise_cost. Besides the price of the best of N places, a shift pays more the
 * nearer it is to the threshold, since autocorrelated noise can move a level that far by itself.
 * Both parts grow with the number of series. The constants were chosen by simulation. */
static double shift_cost(const Shift *shift, double count, TrendRules rules) {
    static const double MARGIN = 1, SHORT_SERIES = 30, RAMP = 14, FALL_OFF = 6;
    double log_series = log((double)rules.series_count);
    double place = 2 * log(count) + log_series / 2 + MARGIN + SHORT_SERIES / count;
    double at_threshold = 30 + 10 * log_series;
    double nearness = fmin(rules.least_shift / fabs(shift->to - shift->from), 1);
    return place + at_threshold * pow(nearness, FALL_OFF) + (shift->last > shift->first ? RAMP : 0);
}

typedef struct {
    TrendPieces pieces;
    size_t shift_count;
    double cost;
} TrendFit;

static TrendFit fit_trend(StepFit *steps, TrendRules rules) {
    steps_fit(steps);
    TrendPieces pieces = ramps_fit(steps);
    Samples residuals = {0};
    for (const TrendPiece *own = pieces.items; own < pieces.items + pieces.count; own++) {
        for (size_t at = own->start; at < own->end; at++) {
            LIST_ADD(&residuals, steps->values->items[at] - level_at(own, at));
        }
    }
    Shifts shifts = shifts_between(&pieces);
    TrendFit fit = {pieces, shifts.count, noise_cost(&residuals, least_noise(rules))};
    for (size_t i = 0; i < shifts.count; i++) {
        fit.cost += shift_cost(&shifts.items[i], (double)residuals.count, rules);
    }
    free(shifts.items);
    free(residuals.items);
    return fit;
}

static TrendPieces best_pieces(StepFit *steps, TrendRules rules) {
    static const double PENALTY_GROWTH = 1.4;
    TrendFit best = fit_trend(steps, rules);
    for (size_t shifts = best.shift_count; shifts > 0;) {
        steps->step_cost *= PENALTY_GROWTH;
        TrendFit simpler = fit_trend(steps, rules);
        bool is_better = simpler.shift_count < shifts && simpler.cost < best.cost;
        shifts = simpler.shift_count;
        free(is_better ? best.pieces.items : simpler.pieces.items);
        best = is_better ? simpler : best;
    }
    return best.pieces;
}

/* Where the times have two modes, the fit may take a new level for a few outliers. It is none if
 * the latest values all lie well above every earlier one. */
static void split_off_high_end(TrendPieces *pieces, const Samples *values, double least_shift) {
    enum { FEWEST_VALUES = 3 };
    TrendPiece *last = &pieces->items[pieces->count - 1];
    const double *x = values->items;
    double low = INFINITY, high = -INFINITY;
    for (size_t at = last->start + 1; at + FEWEST_VALUES <= last->end; at++) {
        low = fmin(low, x[at - 1]);
        high = fmax(high, x[at - 1]);
        double border = high + fmax(least_shift, (high - low) / 3);
        size_t above = at;
        while (above < last->end && x[above] > border) {
            above++;
        }
        if (above == last->end && at > last->top && at >= last->start + FEWEST_VALUES) {
            Samples later = samples_copy(x + at, above - at);
            double level = samples_take_median(&later);
            *last =
                (TrendPiece){last->start,         last->foot, last->top, at, fmin(last->from, high),
                             fmin(last->to, high)};
            LIST_ADD(pieces, (TrendPiece){at, at, at, above, level, level});
            return;
        }
    }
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

/* Whether a later level is nearer to the old level than to the new one, and not significantly
 * above the old. */
static bool was_undone(const Shift *rise, const TrendPieces *pieces, double noise, double least) {
    static const double SURE = 3;
    double old_count = 1;
    bool is_back = false;
    for (const TrendPiece *own = pieces->items; own < pieces->items + pieces->count; own++) {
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
    StepFit steps = {0};
    TrendPieces pieces = {0};
    if (rules.may_repeat && repeats(values)) {
        pieces = exact_pieces(values);
    } else {
        steps = step_fit_for(values, rules);
        pieces = best_pieces(&steps, rules);
        split_off_high_end(&pieces, values, rules.least_shift);
        double level = pieces.items[pieces.count - 1].to;
        trend.ends_high = values->items[values->count - 1] > level + rules.least_shift &&
                          steps_is_outlier(&steps, values->count - 1, level);
    }
    Shifts all = shifts_between(&pieces);
    trend.shifts = large_shifts(&all, rules.least_shift);
    for (Shift *shift = trend.shifts.items; shift < trend.shifts.items + trend.shifts.count;
         shift++) {
        shift->was_undone =
            shift->to > shift->from && was_undone(shift, &pieces, steps.noise, rules.least_shift);
    }
    free(all.items);
    free(pieces.items);
    free(steps.segments.items);
    return trend;
}
