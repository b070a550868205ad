#include "harness/report/document/plot.h"

#include "kernels/base/key_index.h"
#include "kernels/base/numbers.h"
#include "kernels/base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Okabe and Ito's colours, which most colour-blind readers can tell apart, and a few more. */
static const struct {
    const char *strategy, *colour;
} COLOURS[] = {
    {"redistribute", "#d55e00"}, {"broadcast", "#e69f00"}, {"partial", "#56b4e9"},
    {"prpd", "#cc79a7"},         {"flow", "#7b5cc4"},      {"filter", "#333333"},
    {"balanced", "#009e73"},     {"auto", "#0060a0"},      {"naive-broadcast", "#8c6d31"},
    {"salt", "#a3b800"},         {"adaptive", "#a50f3c"},  {"", "#999999"}};

/* Any other strategy, or one with parameters, gets the next number when it is first seen. */
static size_t strategy_number(const char *name) {
    static KeyIndex others;
    for (size_t number = 0; number < LENGTH(COLOURS); number++) {
        if (strcmp(COLOURS[number].strategy, name) == 0) {
            return number;
        }
    }
    return LENGTH(COLOURS) + key_index_add(&others, span_hash(span_of(name)));
}

const char *strategy_colour(const char *strategy) {
    static char others[64][sizeof "#rrggbb"];
    size_t number = strategy_number(strategy);
    if (number < LENGTH(COLOURS)) {
        return COLOURS[number].colour;
    }
    /* Steps of the golden angle keep any number of hues apart. */
    number = (number - LENGTH(COLOURS)) % LENGTH(others);
    double hue = (double)number * M_PI * (3 - sqrt(5)) - 1;
    unsigned rgb = 0;
    for (int channel = 0; channel < 3; channel++) {
        rgb = rgb << 8 | (unsigned)(120 + 110 * cos(hue - channel * 2 * M_PI / 3));
    }
    snprintf(others[number], sizeof *others, "#%06x", rgb & 0xffffff);
    return others[number];
}

Series *plot_series(Plot *plot, SeriesStyle style, const char *title, const char *colour) {
    for (size_t i = 0; title && i < plot->series.count; i++) {
        if (plot->series.items[i].title && strcmp(plot->series.items[i].title, title) == 0) {
            return &plot->series.items[i];
        }
    }
    LIST_ADD(&plot->series, (Series){style, title, .colour = colour});
    return &plot->series.items[plot->series.count - 1];
}

Series *plot_strategy(Plot *plot, SeriesStyle style, const char *strategy) {
    Series *series = plot_series(plot, style, strategy, strategy_colour(strategy));
    series->marker = (int)(strategy_number(strategy) % 5);
    return series;
}

void series_add_range(Series *series, double x, double y, double low, double high) {
    LIST_ADD(&series->points, (Point){x, y, low, high, false});
}

void series_add(Series *series, double x, double y) {
    series_add_range(series, x, y, y, y);
}

void axis_add_tick(Axis *axis, double at, char *text) {
    LIST_ADD(&axis->ticks, (Label){at, .text = text});
}

double plot_add_row(Plot *plot, char *text) {
    double row = (double)plot->y.ticks.count;
    axis_add_tick(&plot->y, row, text);
    return row;
}

typedef struct {
    double size;
    const char *name;
} Unit;

/* The largest that the value reaches. */
static Unit unit_for(Quantity quantity, double value) {
    static const Unit units[][6] = {
        [PLAIN_NUMBERS] = {{1, ""}},
        [IN_SECONDS] = {{1e-6, " us"}, {1e-3, " ms"}, {1, " s"}},
        [IN_BYTES] = {{1, " B"}, {KIB, " KiB"}, {MIB, " MiB"}, {GIB, " GiB"}, {0x1p40, " TiB"}},
        [IN_COUNTS] = {{1, ""}, {1e3, " K"}, {1e6, " M"}, {1e9, " G"}, {1e12, " T"}},
    };
    const Unit *unit = units[quantity];
    while (unit[1].name && value >= 0.999 * unit[1].size) {
        unit++;
    }
    return *unit;
}

static void add_number_tick(Axis *axis, double at, Unit unit) {
    axis_add_tick(axis, at,
                  at == 0 ? text_copy("0") : memory_printf("%g%s", at / unit.size, unit.name));
}

static void add_even_ticks(Axis *axis) {
    enum { MOST_STEPS = 6 };
    Unit unit = unit_for(axis->quantity, axis->most);
    double least_step = (axis->most - axis->least) / unit.size / MOST_STEPS;
    double power = pow(10, floor(log10(least_step)));
    double step = unit.size * power *
                  (least_step <= 2 * power   ? 2
                   : least_step <= 5 * power ? 5
                                             : 10);
    double first = ceil(axis->least / step);
    for (int i = 0; i <= MOST_STEPS && (first + i) * step <= axis->most; i++) {
        add_number_tick(axis, (first + i) * step, unit);
    }
}

static void add_log_ticks(Axis *axis) {
    static const double multiples[] = {1, 2, 5};
    size_t per_decade = axis->most / axis->least > 300 ? 1 : LENGTH(multiples);
    for (int power = (int)floor(log10(axis->least)); pow(10, power) <= axis->most; power++) {
        for (size_t i = 0; i < per_decade; i++) {
            double at = multiples[i] * pow(10, power);
            if (at >= axis->least && at <= axis->most) {
                add_number_tick(axis, at, unit_for(axis->quantity, at));
            }
        }
    }
}

/* A damaged file may hold any number, and the ticks of an endless axis would never end. */
static void reach(Axis *axis, double value) {
    if (fabs(value) < 1e30 && (axis->scale != SCALE_LOG || value > 1e-30)) {
        axis->least = fmin(axis->least, value);
        axis->most = fmax(axis->most, axis->ceiling > 0 ? fmin(value, axis->ceiling) : value);
    }
}

/* Leaves a little room at the ends, and some length where all values are the same. */
static void pad(Axis *axis, double share) {
    bool is_log = axis->scale == SCALE_LOG;
    double least = isnan(axis->least) ? 1 : is_log ? log(axis->least) : axis->least;
    double most = isnan(axis->most) ? 1 : is_log ? log(axis->most) : axis->most;
    double room = most > least ? (most - least) * share : most != 0 ? fabs(most) * share : 1;
    least -= axis->scale == SCALE_FROM_ZERO ? 0 : room;
    axis->least = is_log ? exp(least) : least;
    axis->most = is_log ? exp(most + room) : most + room;
}

static void fit_axis(Axis *axis, double padding) {
    if (axis->scale == SCALE_ROWS) {
        axis->least = (double)axis->ticks.count - 0.4;
        axis->most = -0.6;
        return;
    }
    reach(axis, axis->scale == SCALE_FROM_ZERO ? 0 : NAN);
    pad(axis, padding);
    if (axis->ticks.count == 0) {
        (axis->scale == SCALE_LOG && axis->most / axis->least > 8 ? add_log_ticks
                                                                  : add_even_ticks)(axis);
    }
}

static void forget_unset_reach(Axis *axis) {
    if (axis->most <= 0) {
        axis->least = axis->most = NAN;
    }
}

static void drop_empty_series(Plot *plot) {
    size_t kept = 0;
    for (size_t i = 0; i < plot->series.count; i++) {
        if (plot->series.items[i].points.count) {
            plot->series.items[kept++] = plot->series.items[i];
        }
    }
    plot->series.count = kept;
}

void plot_fit_axes(Plot *plot) {
    drop_empty_series(plot);
    forget_unset_reach(&plot->x);
    forget_unset_reach(&plot->y);
    for (size_t i = 0; i < plot->series.count; i++) {
        const Series *series = &plot->series.items[i];
        Axis *ranged = series->style == STYLE_BARS || series->style == STYLE_BAR_WHISKERS
                           ? &plot->x
                           : &plot->y;
        for (size_t j = 0; j < series->points.count; j++) {
            Point point = series->points.items[j];
            reach(&plot->x, point.x);
            reach(ranged, point.low);
            reach(ranged, point.high);
        }
    }
    fit_axis(&plot->x, 0.03);
    fit_axis(&plot->y, 0.06);
}

static void labels_free(Labels *labels) {
    for (size_t i = 0; i < labels->count; i++) {
        free(labels->items[i].text);
    }
    free(labels->items);
}

void plot_free(Plot *plot) {
    for (size_t i = 0; i < plot->series.count; i++) {
        free(plot->series.items[i].points.items);
    }
    free(plot->series.items);
    labels_free(&plot->x.ticks);
    labels_free(&plot->y.ticks);
    labels_free(&plot->marks);
    strings_free(&plot->hints);
}
