#include "harness/report/document/text_plot.h"

#include "kernels/base/format.h"
#include "kernels/base/numbers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void text_print_line(Text *line) {
    while (line->length && line->data[line->length - 1] == ' ') {
        line->length--;
    }
    printf("%.*s\n", (int)line->length, line->length ? line->data : "");
    line->length = 0;
}

static DisplayText bar_name(const Plot *plot, size_t bar, size_t width) {
    return span_shown(span_of(plot->y.ticks.items[bar].text), width);
}

static void print_bars_across(const Plot *plot, const Series *bars, double most) {
    enum { MOST_NAME_WIDTH = 22, BAR_WIDTH = 50 };
    size_t width = 0;
    for (size_t bar = 0; bar < bars->points.count; bar++) {
        width = max_u64(width, strlen(bar_name(plot, bar, MOST_NAME_WIDTH).text));
    }
    for (size_t bar = 0; bar < bars->points.count; bar++) {
        double value = bars->points.items[bar].high;
        printf("    %-*s |%s| %s\n", (int)min_u64(width, MOST_NAME_WIDTH),
               bar_name(plot, bar, MOST_NAME_WIDTH).text, format_bar(value, most, BAR_WIDTH).text,
               format_count((uint64_t)value).text);
    }
}

/* Names every eighth bar, or fewer where names are long. */
static void print_bar_names(const Plot *plot, size_t bars, size_t group) {
    enum { STEP = 8, MOST_NAME_WIDTH = 23 };
    printf("   ");
    for (size_t bar = 0, used = 0; bar < bars; bar = round_up(used + 1, STEP)) {
        DisplayText name = bar_name(plot, bar * group, MOST_NAME_WIDTH);
        if (bar + strlen(name.text) <= TERMINAL_WIDTH - 3) {
            printf("%*s%s", (int)(bar - used), "", name.text);
        }
        used = bar + strlen(name.text);
    }
}

static void print_bars_upright(const Plot *plot, const Series *series, double most) {
    enum { MOST_BARS = 96, LINES = 4 };
    static const char FILLS[] = " .:#"; /* by thirds of a line */
    size_t group = divide_up(series->points.count, MOST_BARS);
    size_t bars = divide_up(series->points.count, group);
    uint64_t heights[MOST_BARS] = {0};
    for (size_t i = 0; i < series->points.count; i++) {
        double value = series->points.items[i].high;
        uint64_t height = value > 0 ? max_u64((uint64_t)lround(3.0 * LINES * value / most), 1) : 0;
        heights[i / group] = max_u64(heights[i / group], height);
    }
    for (uint64_t line = LINES; line-- > 0;) {
        printf("  |");
        for (size_t bar = 0; bar < bars; bar++) {
            putchar(FILLS[min_u64(heights[bar] - min_u64(heights[bar], 3 * line), 3)]);
        }
        printf("|\n");
    }
    print_bar_names(plot, bars, group);
    printf(group > 1 ? "\n   each bar is the fullest of %zu nodes\n" : "\n", group);
}

static void print_bars(const Plot *plot, const Series *bars) {
    double most = 0;
    for (size_t i = 0; i < bars->points.count; i++) {
        most = fmax(most, bars->points.items[i].high);
    }
    (bars->points.count <= MOST_BARS_ACROSS ? print_bars_across : print_bars_upright)(plot, bars,
                                                                                      most);
}

enum { HEIGHT = 9, LABEL_WIDTH = 8, PAGE_ROOM = 90, MOST_ACROSS = 4, WIDEST = 43, GAP = 2 };

/* Its lines go from the bottom up. */
typedef struct {
    char lines[HEIGHT][WIDEST];
} Panel;

/* From 0 to `steps` - 1, on a logarithmic axis. */
static double place_on(const Axis *axis, double value, int steps) {
    return axis->most > axis->least
               ? (steps - 1) * log(value / axis->least) / log(axis->most / axis->least)
               : 0;
}

static Panel panel_of(const Plot *plot, const Series *series, int width) {
    Panel panel;
    memset(&panel, ' ', sizeof panel);
    long last_column = 0;
    double last_height = 0;
    for (size_t i = 0; i < series->points.count; i++) {
        const Point *point = &series->points.items[i];
        long column = lround(place_on(&plot->x, point->x, width));
        double height = place_on(&plot->y, point->y, HEIGHT);
        /* By thirds of a line, so that a gentle slope shows. */
        for (long between = last_column + 1; i > 0 && between < column; between++) {
            double along = (double)(between - last_column) / (double)(column - last_column);
            long thirds = lround(3 * (last_height + (height - last_height) * along)) + 1;
            panel.lines[thirds / 3][between] = ".-'"[thirds % 3];
        }
        char *mark = &panel.lines[lround(height)][column];
        *mark = point->is_marked || *mark == 'X' ? 'X' : 'o';
        last_column = column;
        last_height = height;
    }
    return panel;
}

/* The last tick is always named, and each of the others that has room. */
static void add_tick_labels(Text *line, const Axis *axis, int width) {
    const Label *last = &axis->ticks.items[axis->ticks.count - 1];
    int room = width - (int)strlen(last->text);
    int used = 0;
    for (const Label *tick = axis->ticks.items; tick < last; tick++) {
        int length = (int)strlen(tick->text);
        bool is_first = tick == axis->ticks.items;
        int start = is_first ? 0 : (int)lround(place_on(axis, tick->at, width)) - length / 2;
        if ((is_first || start > used) && start + length < room) {
            text_printf(line, "%*s", start + length - used, tick->text);
            used = start + length;
        }
    }
    text_printf(line, "%*s%*s", width - used, last->text, GAP, "");
}

static void print_panels(const Plot *plot, const Series *series, size_t count, int width) {
    Panel panels[MOST_ACROSS];
    Text line = {0};
    text_printf(&line, "\n%*s", LABEL_WIDTH + GAP, "");
    for (size_t i = 0; i < count; i++) {
        panels[i] = panel_of(plot, &series[i], width);
        text_printf(&line, "%-*s", width + GAP, series[i].title);
    }
    text_print_line(&line);
    for (int height = HEIGHT - 1; height >= 0; height--) {
        double seconds = plot->y.least * pow(plot->y.most / plot->y.least, height / (HEIGHT - 1.0));
        text_printf(&line, "%*s", LABEL_WIDTH, height % 2 ? "" : format_seconds(seconds).text);
        for (size_t i = 0; i < count; i++) {
            text_printf(&line, "%*s%.*s", GAP, "|", width, panels[i].lines[height]);
        }
        text_print_line(&line);
    }
    text_printf(&line, "%*s%*s", LABEL_WIDTH, plot->x.title, GAP, "");
    for (size_t i = 0; i < count; i++) {
        add_tick_labels(&line, &plot->x, width);
    }
    text_print_line(&line);
    free(line.data);
}

void text_plot_print(const Plot *plot) {
    if (plot->y.scale == SCALE_ROWS) {
        print_bars(plot, plot->series.items);
        return;
    }
    size_t count = plot->series.count;
    size_t across = divide_up(count, divide_up(count, MOST_ACROSS));
    int width = (int)min_u64(PAGE_ROOM / across - GAP, WIDEST);
    for (size_t first = 0; first < count; first += across) {
        print_panels(plot, plot->series.items + first, min_u64(across, count - first), width);
    }
}
