/* Each monotonic sequence of segments is also fitted as one linear ramp, by least squares
 * without the outliers. The steps have already shown that the level moved there, so the ramp and
 * the steps compete on nearly equal terms. Within a single segment, a ramp pays the same penalty
 * as a step. */
#include "harness/regress/history/fits.h"

#include "kernels/base/numbers.h"

#include <math.h>
#include <stdlib.h>

/* A shorter ramp could be a step in noise, and calling it a drift would hide the commit that
 * caused it. */
enum { SHORTEST_RAMP = 16, TRIED_CORNERS = 32 };

static const double KEPT_STEP_COST = 6, RAMP_COST = 7;

/* Sums over values x at positions t. */
typedef struct {
    double count, t, tt, x, tx, xx;
} Sums;

/* Prefix sums of the values, in units of the noise. */
static Sums *running_sums(const StepFit *steps) {
    Sums *sums = memory_new(steps->values->count + 1, sizeof *sums);
    for (size_t i = 0; i < steps->segments.count; i++) {
        Segment segment = steps->segments.items[i];
        for (size_t at = segment.start; at < segment.end; at++) {
            Sums s = sums[at];
            double t = (double)at;
            double x = (steps->values->items[at] - steps->segments.items[0].level) / steps->noise;
            sums[at + 1] = steps_is_outlier(steps, at, segment.level)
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
    TrendPiece piece;
    double cost;
} Fit;

/* Regresses the values on u, which is 0 up to the foot and 1 from the top on. */
static Fit fit_piece(const StepFit *steps, const Sums *sums, TrendPiece piece) {
    Sums all = sums_in(sums, piece.start, piece.end);
    double count = fmax(all.count, 1);
    double u = 0;
    double height = 0;
    double explained = 0;
    if (piece.top > piece.foot) {
        Sums slope = sums_in(sums, piece.foot, piece.top);
        Sums high = sums_in(sums, piece.top, piece.end);
        double foot = (double)piece.foot;
        double length = (double)(piece.top - piece.foot);
        u = (slope.t - foot * slope.count) / length + high.count;
        double uu = (slope.tt - 2 * foot * slope.t + foot * foot * slope.count) / length / length +
                    high.count - u * u / count;
        double ux = (slope.tx - foot * slope.x) / length + high.x - u * all.x / count;
        height = uu > 1e-6 ? ux / uu : 0;
        explained = height * ux;
    }
    piece.from = steps->segments.items[0].level + steps->noise * (all.x - height * u) / count;
    piece.to = piece.from + steps->noise * height;
    return (Fit){piece, all.xx - all.x * all.x / count - explained};
}

static Fit best_ramp(const StepFit *steps, const Sums *sums, size_t start, size_t end) {
    size_t shortest = clamp_u64(steps->values->count - 1, 2, SHORTEST_RAMP);
    size_t stride = divide_up(end - start, TRIED_CORNERS);
    Fit best = {.cost = INFINITY};
    for (size_t foot = start; foot + shortest < end; foot += stride) {
        for (size_t past = end; past > foot + shortest; past -= min_u64(stride, past)) {
            Fit fit = fit_piece(steps, sums, (TrendPiece){start, foot, past - 1, .end = end});
            best = fit.cost < best.cost ? fit : best;
        }
    }
    return best;
}

/* The best fit of a prefix of the segments, given by its last piece, which follows
 * `segments_before` segments. */
typedef struct {
    Fit fit; /* its cost is that of the whole prefix */
    size_t segments_before;
} Choice;

static void offer(Choice *best, size_t first, size_t last, Fit fit, double price) {
    fit.cost += best[first].fit.cost + price + KEPT_STEP_COST;
    if (fit.cost < best[last + 1].fit.cost) {
        best[last + 1] = (Choice){fit, first};
    }
}

/* 1 if the step into this segment rises, -1 if it falls, and 0 if there is none. */
static int way_into(const StepFit *steps, size_t segment) {
    if (segment == 0 || segment == steps->segments.count) {
        return 0;
    }
    return steps->segments.items[segment].level > steps->segments.items[segment - 1].level ? 1 : -1;
}

static void choose_up_to(const StepFit *steps, const Sums *sums, Choice *best, size_t last) {
    const Segment *segments = steps->segments.items;
    size_t start = segments[last].start;
    size_t end = segments[last].end;
    best[last + 1].fit.cost = INFINITY;
    offer(best, last, last, fit_piece(steps, sums, (TrendPiece){start, start, start, .end = end}),
          0);
    offer(best, last, last, best_ramp(steps, sums, start, end), steps->step_cost);
    int way = way_into(steps, last);
    for (size_t first = last; way != 0 && way_into(steps, first--) == way;) {
        /* A mixture of ramps and steps can fit either shape, so it pays a higher penalty. */
        int cuts = (way_into(steps, first) == way) + (way_into(steps, last + 1) == way);
        offer(best, first, last, best_ramp(steps, sums, segments[first].start, end),
              RAMP_COST + cuts * steps->step_cost);
    }
}

TrendPieces ramps_fit(const StepFit *steps) {
    Sums *sums = running_sums(steps);
    Choice *best = memory_new(steps->segments.count + 1, sizeof *best);
    for (size_t last = 0; last < steps->segments.count; last++) {
        choose_up_to(steps, sums, best, last);
    }
    TrendPieces pieces = {0};
    for (size_t end = steps->segments.count; end > 0; end = best[end].segments_before) {
        LIST_ADD(&pieces, (TrendPiece){0});
    }
    for (size_t end = steps->segments.count, at = pieces.count; at > 0;
         end = best[end].segments_before) {
        pieces.items[--at] = best[end].fit.piece;
    }
    free(best);
    free(sums);
    return pieces;
}
