/* Runs are evenly spaced, and the ticks give their dates and commits. On a true axis of time, ten
 * runs of one afternoon's bisection would hide behind each other. */
#include "harness/report/page/page.h"

#include "harness/regress/history/wording.h"
#include "harness/report/document/style.h"
#include "kernels/base/numbers.h"

#include <math.h>
#include <stdlib.h>

/* Past the first, whiskers run together and become a band. Past the second, a run is too narrow to
 * point at. */
enum { MOST_WHISKERS = 40, MOST_HINTS = 400 };

static const Quantity QUANTITIES[MEASURES] = {
    [MEASURE_TIME] = IN_SECONDS,
    [MEASURE_BYTES] = IN_BYTES,
    [MEASURE_MEMORY] = IN_BYTES,
    [MEASURE_BALANCE] = PLAIN_NUMBERS,
};

static DisplayText short_commit(const Run *run) {
    enum { DIGITS = 7, OTHER_LETTERS = 10 };
    const char *commit = run->result->context.build.commit;
    bool is_hash = strspn(commit, "0123456789abcdef") >= DIGITS;
    return span_shown(is_hash ? (Span){commit, DIGITS} : span_of(commit), OTHER_LETTERS);
}

/* The day; or the hour and minute, where all runs are of the same day. */
static DisplayText short_date(const Run *run, const RunSeries *series) {
    enum { DAY = sizeof "2026-03-01" - 1, MINUTE = sizeof "12:00" - 1 };
    const char *date = run->result->context.date;
    const char *first = series->runs.items[0].result->context.date;
    const char *last = series->runs.items[series->runs.count - 1].result->context.date;
    bool shows_time =
        run > series->runs.items && strncmp(first, last, DAY) == 0 && strlen(date) > DAY + MINUTE;
    return span_shown(
        shows_time ? (Span){date + DAY + 1, MINUTE} : (Span){date, strnlen(date, DAY)}, DAY);
}

static void add_ticks(Axis *axis, const RunSeries *series) {
    /* Ticks stand at runs. Among few, they are uneven, and a fifth date would touch another. */
    enum { FEW_RUNS = 20, MOST_GAPS = 4 };
    size_t last = series->runs.count - 1;
    size_t gaps = min_u64(last, last < FEW_RUNS ? MOST_GAPS - 1 : MOST_GAPS);
    for (size_t tick = 0; tick <= gaps; tick++) {
        size_t at = (tick * last + gaps / 2) / gaps;
        const Run *run = &series->runs.items[at];
        axis_add_tick(
            axis, (double)at,
            memory_printf("%s\n%s", short_date(run, series).text, short_commit(run).text));
    }
}

static void add_runs(Plot *plot, const RunSeries *series, Measure measure, SeriesStyle style) {
    Series *own = plot_series(plot, style, NULL, "#0060a0");
    own->width = 1;
    for (size_t i = 0; i < series->runs.count; i++) {
        const Run *run = &series->runs.items[i];
        double value = run->values[measure];
        Interval interval =
            measure == MEASURE_TIME ? run->interval : (Interval){value, .high = value};
        if (!isnan(value)) {
            series_add_range(own, (double)i, value, interval.low, interval.high);
        }
    }
}

static void add_hints(Plot *plot, const RunSeries *series) {
    for (size_t i = 0; series->runs.count <= MOST_HINTS && i < series->runs.count; i++) {
        const Run *run = &series->runs.items[i];
        char *which = run_describe(run);
        LIST_ADD(&plot->hints,
                 memory_printf("%s: %s", which, format_seconds(run->values[MEASURE_TIME]).text));
        free(which);
    }
}

static void add_mark(Plot *plot, const RunSeries *series, const Change *change) {
    const char *colour = change->standing == SERIES_BETTER    ? COLOUR_GOOD
                         : change->standing >= SERIES_UNCLEAR ? COLOUR_BAD
                                                              : COLOUR_MUTED;
    double percent = 100 * change_size(change);
    DisplayText commit = short_commit(&series->runs.items[change->last]);
    char *text = change->before > 0
                     ? memory_printf("%+.*f%% %s", fabs(percent) < 2, percent, commit.text)
                     : text_copy(commit.text);
    LIST_ADD(&plot->marks, (Label){(double)change->last - 0.5, text, colour});
}

/* The levels make one line, upright at a step and sloping along a drift. */
static void add_changes(Plot *plot, const RunSeries *series, Measure measure) {
    Series *levels = NULL;
    double level = 0;
    for (size_t i = 0; i < series->changes.count; i++) {
        const Change *change = &series->changes.items[i];
        if (change->measure != measure) {
            continue;
        }
        if (!levels) {
            levels = plot_series(plot, STYLE_LINE, NULL, "#222222");
            series_add(levels, 0, change->before);
        }
        level = change->after;
        series_add(levels, (double)change->first - 0.5, change->before);
        series_add(levels, (double)change->last - 0.5, level);
        add_mark(plot, series, change);
    }
    if (levels) {
        series_add(levels, (double)series->runs.count - 1, level);
    }
}

/* One disturbed night would flatten months of steps, so a long history's scale ignores any run that
 * is far above both its neighbours. The latest run always counts. */
static double ceiling_of(const RunSeries *series) {
    const Run *last = &series->runs.items[series->runs.count - 1];
    double ceiling = last->interval.high;
    for (const Run *run = series->runs.items; run < last; run++) {
        ceiling = fmax(ceiling, fmin(run[0].interval.high, run[1].interval.high));
    }
    return series->runs.count > MOST_WHISKERS ? 1.05 * ceiling : 0;
}

Plot history_plot(const RunSeries *series, Measure measure) {
    Plot plot = {.x.scale = SCALE_FITTED,
                 .y = {NULL, SCALE_FITTED, .quantity = QUANTITIES[measure]},
                 .is_timeline = true};
    plot.y.ceiling = measure == MEASURE_TIME ? ceiling_of(series) : 0;
    add_ticks(&plot.x, series);
    bool is_long = series->runs.count > MOST_WHISKERS;
    if (is_long) {
        add_runs(&plot, series, measure, STYLE_BAND);
    }
    add_runs(&plot, series, measure, is_long ? STYLE_LINE : STYLE_MARKED_LINE);
    add_changes(&plot, series, measure);
    add_hints(&plot, series);
    return plot;
}
