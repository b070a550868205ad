/* Each run of treads that go one way is tried as a ramp, by least squares over the values that are
 * no outliers. The steps have proved already that something moved there, so the two shapes compete
 * on nearly equal terms. Within a single tread a ramp must pay for itself, as a step does. */
#include "harness/regress/history/ramps.h"

#include "kernels/base/numbers.h"

#include <math.h>
#include <stdlib.h>

/* A shorter ramp could be a step in noise, and would then hide its commit. */
enum { SHORTEST_RAMP = 16, TRIED_CORNERS = 32 };

static const double KEPT_STEP_COST = 6, RAMP_COST = 7;

/* Over values x at places t. */
typedef struct {
    double count, t, tt, x, tx, xx;
} Sums;

/* For each place, the sums over the values before it, in units of the noise. */
static Sums *running_sums(const Staircase *stairs) {
    Sums *sums = memory_new(stairs->values->count + 1, sizeof *sums);
    for (size_t i = 0; i < stairs->treads.count; i++) {
        Tread tread = stairs->treads.items[i];
        for (size_t at = tread.start; at < tread.end; at++) {
            Sums s = sums[at];
            double t = (double)at;
            double x = (stairs->values->items[at] - stairs->treads.items[0].level) / stairs->noise;
            sums[at + 1] = steps_is_outlier(stairs, at, tread.level)
                               ? s
                               : (Sums){s.count + 1, s.t + t,      s.tt + t * t,
                                        s.x + x,     s.tx + t * x, s.xx + x * x};
        }
    }
    return sums;
}

static Sums sums_in(const Sums *sums, size_t start, size_t end) {
    Sums a = sums[start];
    Sums b = sums[end];
    return (Sums){b.count - a.count, b.t - a.t, b.tt - a.tt, b.x - a.x, b.tx - a.tx, b.xx - a.xx};
}

typedef struct {
    Stretch stretch;
    double cost;
} Fit;

/* Regresses the values on u, which is 0 up to the foot and 1 from the top on. */
static Fit fit_stretch(const Staircase *stairs, const Sums *sums, Stretch stretch) {
    Sums all = sums_in(sums, stretch.start, stretch.end);
    double count = fmax(all.count, 1);
    double u = 0;
    double height = 0;
    double explained = 0;
    if (stretch.top > stretch.foot) {
        Sums slope = sums_in(sums, stretch.foot, stretch.top);
        Sums high = sums_in(sums, stretch.top, stretch.end);
        double foot = (double)stretch.foot;
        double length = (double)(stretch.top - stretch.foot);
        u = (slope.t - foot * slope.count) / length + high.count;
        double uu = (slope.tt - 2 * foot * slope.t + foot * foot * slope.count) / length / length +
                    high.count - u * u / count;
        double ux = (slope.tx - foot * slope.x) / length + high.x - u * all.x / count;
        height = uu > 1e-6 ? ux / uu : 0;
        explained = height * ux;
    }
    stretch.from = stairs->treads.items[0].level + stairs->noise * (all.x - height * u) / count;
    stretch.to = stretch.from + stairs->noise * height;
    return (Fit){stretch, all.xx - all.x * all.x / count - explained};
}

static Fit best_ramp(const Staircase *stairs, const Sums *sums, size_t start, size_t end) {
    size_t shortest = clamp_u64(stairs->values->count - 1, 2, SHORTEST_RAMP);
    size_t stride = divide_up(end - start, TRIED_CORNERS);
    Fit best = {.cost = INFINITY};
    for (size_t foot = start; foot + shortest < end; foot += stride) {
        for (size_t past = end; past > foot + shortest; past -= min_u64(stride, past)) {
            Fit fit = fit_stretch(stairs, sums, (Stretch){start, foot, past - 1, .end = end});
            best = fit.cost < best.cost ? fit : best;
        }
    }
    return best;
}

/* The best stretches for the first so many treads: the last one, which follows `treads_before`. */
typedef struct {
    Fit fit; /* its cost is that of them all */
    size_t treads_before;
} Choice;

static void offer(Choice *best, size_t first, size_t last, Fit fit, double price) {
    fit.cost += best[first].fit.cost + price + KEPT_STEP_COST;
    if (fit.cost < best[last + 1].fit.cost) {
        best[last + 1] = (Choice){fit, first};
    }
}

/* 1 if the step onto this tread rises, -1 if it falls, and 0 if there is none. */
static int way_into(const Staircase *stairs, size_t tread) {
    if (tread == 0 || tread == stairs->treads.count) {
        return 0;
    }
    return stairs->treads.items[tread].level > stairs->treads.items[tread - 1].level ? 1 : -1;
}

static void choose_up_to(const Staircase *stairs, const Sums *sums, Choice *best, size_t last) {
    const Tread *treads = stairs->treads.items;
    size_t start = treads[last].start;
    size_t end = treads[last].end;
    best[last + 1].fit.cost = INFINITY;
    offer(best, last, last, fit_stretch(stairs, sums, (Stretch){start, start, start, .end = end}),
          0);
    offer(best, last, last, best_ramp(stairs, sums, start, end), stairs->step_cost);
    int way = way_into(stairs, last);
    for (size_t first = last; way != 0 && way_into(stairs, first--) == way;) {
        /* Part ramp and part steps can be bent to fit either, so such a mixture pays more. */
        int cuts = (way_into(stairs, first) == way) + (way_into(stairs, last + 1) == way);
        offer(best, first, last, best_ramp(stairs, sums, treads[first].start, end),
              RAMP_COST + cuts * stairs->step_cost);
    }
}

Stretches ramps_fit(const Staircase *stairs) {
    Sums *sums = running_sums(stairs);
    Choice *best = memory_new(stairs->treads.count + 1, sizeof *best);
    for (size_t last = 0; last < stairs->treads.count; last++) {
        choose_up_to(stairs, sums, best, last);
    }
    Stretches stretches = {0};
    for (size_t end = stairs->treads.count; end > 0; end = best[end].treads_before) {
        LIST_ADD(&stretches, (Stretch){0});
    }
    for (size_t end = stairs->treads.count, at = stretches.count; at > 0;
         end = best[end].treads_before) {
        stretches.items[--at] = best[end].fit.stretch;
    }
    free(best);
    free(sums);
    return stretches;
}
