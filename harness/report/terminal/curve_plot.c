#include "harness/report/terminal/curve_plot.h"

#include "kernels/base/format.h"
#include "kernels/base/numbers.h"
#include "kernels/base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { HEIGHT = 9, LABEL_WIDTH = 8, PAGE_ROOM = 90, MOST_ACROSS = 4, WIDEST = 43, GAP = 2 };

/* Its lines go from the bottom up. */
typedef struct {
    char lines[HEIGHT][WIDEST];
} Panel;

void plot_range_add(PlotRange *range, const Curve *curve) {
    for (size_t i = 0; i < curve->count; i++) {
        double seconds = curve_seconds(curve->items[i]);
        range->nodes =
            spread_with(range->nodes, (double)curve->items[i]->ranks, range->nodes.sum == 0);
        if (seconds > 0) {
            range->seconds = spread_with(range->seconds, seconds, range->seconds.sum == 0);
        }
    }
}

/* From 0 to `steps` - 1, on a logarithmic axis. */
static double place_on(Spread axis, double value, int steps) {
    return axis.max > axis.min ? (steps - 1) * log(value / axis.min) / log(axis.max / axis.min) : 0;
}

typedef struct {
    int column;
    double height;
} Point;

static Point point_of(const Benchmark *record, const PlotRange *range, int width) {
    return (Point){(int)lround(place_on(range->nodes, (double)record->ranks, width)),
                   place_on(range->seconds, curve_seconds(record), HEIGHT)};
}

/* By thirds of a line, so that a gentle slope shows. */
static void draw_between(Panel *panel, Point from, Point to) {
    for (int column = from.column + 1; column < to.column; column++) {
        double along = (double)(column - from.column) / (to.column - from.column);
        long thirds = lround(3 * (from.height + (to.height - from.height) * along)) + 1;
        panel->lines[thirds / 3][column] = ".-'"[thirds % 3];
    }
}

static void draw_mark(Panel *panel, Point point, char mark) {
    panel->lines[lround(point.height)][point.column] = mark;
}

static Panel panel_of(const Curve *curve, const PlotRange *range, int width) {
    Panel panel;
    memset(&panel, ' ', sizeof panel);
    for (size_t i = 0; i < curve->count; i++) {
        if (curve_seconds(curve->items[i]) > 0) {
            Point point = point_of(curve->items[i], range, width);
            if (i > 0 && curve_seconds(curve->items[i - 1]) > 0) {
                draw_between(&panel, point_of(curve->items[i - 1], range, width), point);
            }
            draw_mark(&panel, point, 'o');
        }
    }
    const Benchmark *knee = curve_knee(curve);
    if (knee && knee != curve->items[curve->count - 1]) {
        draw_mark(&panel, point_of(knee, range, width), 'X');
    }
    return panel;
}

static void print_line(Text *line) {
    while (line->length && line->data[line->length - 1] == ' ') {
        line->length--;
    }
    printf("%.*s\n", (int)line->length, line->data);
    line->length = 0;
}

/* The last count is always named, and each of the others that has room. */
static void add_node_labels(Text *line, const Curve *curve, const PlotRange *range, int width) {
    Figure last = format_count(curve->items[curve->count - 1]->ranks);
    int room = width - (int)strlen(last.text);
    int used = 0;
    for (size_t i = 0; i + 1 < curve->count; i++) {
        Figure label = format_count(curve->items[i]->ranks);
        int length = (int)strlen(label.text);
        double column = place_on(range->nodes, (double)curve->items[i]->ranks, width);
        int start = i ? (int)lround(column) - length / 2 : 0;
        if ((i == 0 || start > used) && start + length < room) {
            text_printf(line, "%*s", start + length - used, label.text);
            used = start + length;
        }
    }
    text_printf(line, "%*s%*s", width - used, last.text, GAP, "");
}

static void print_panels(const Curve *curves, size_t count, const PlotRange *range, int width) {
    Panel panels[MOST_ACROSS];
    Text line = {0};
    text_printf(&line, "\n%*s", LABEL_WIDTH + GAP, "");
    for (size_t i = 0; i < count; i++) {
        panels[i] = panel_of(&curves[i], range, width);
        text_printf(&line, "%-*s", width + GAP, curves[i].items[0]->strategy);
    }
    print_line(&line);
    for (int height = HEIGHT - 1; height >= 0; height--) {
        Spread axis = range->seconds;
        double seconds = axis.min * pow(axis.max / axis.min, height / (HEIGHT - 1.0));
        text_printf(&line, "%*s", LABEL_WIDTH, height % 2 ? "" : format_seconds(seconds).text);
        for (size_t i = 0; i < count; i++) {
            text_printf(&line, "%*s%.*s", GAP, "|", width, panels[i].lines[height]);
        }
        print_line(&line);
    }
    text_printf(&line, "%*s%*s", LABEL_WIDTH, "nodes", GAP, "");
    for (size_t i = 0; i < count; i++) {
        add_node_labels(&line, &curves[i], range, width);
    }
    print_line(&line);
    free(line.data);
}

void curve_plot_print(const Curve *curves, size_t count, const PlotRange *range) {
    size_t across = divide_up(count, divide_up(count, MOST_ACROSS));
    int width = (int)min_u64(PAGE_ROOM / across - GAP, WIDEST);
    for (size_t first = 0; first < count; first += across) {
        print_panels(curves + first, min_u64(across, count - first), range, width);
    }
}
