#include "harness/report/html/contrast.h"

#include <math.h>
#include <stdlib.h>

static double longest_in(const Groups *rows) {
    double longest = 0;
    for (size_t i = 0; i < rows->count; i++) {
        longest = fmax(longest, group_seconds(&rows->items[i]).max);
    }
    return longest;
}

static void add_time(Page *page, const Benchmark *record, const Group *row, double longest) {
    double seconds = record_seconds(record);
    Spread rivals = group_seconds(row);
    if (seconds > 0) {
        page_add(page, seconds == rivals.min && seconds < rivals.max ? "<b>%s</b>" : "%s",
                 format_seconds(seconds).text);
        page_add_bar(page, seconds / longest,
                     strategy_colour(record->strategy ? record->strategy : ""));
    }
}

void contrast_add_table(Page *page, const char *corner, const Groups *rows, Remark *remark) {
    Benchmarks columns = groups_strategies(rows);
    double longest = longest_in(rows);
    page_add(page, "<div class=table><table class=bars>\n<tr><th>%s", corner);
    for (size_t i = 0; i < columns.count; i++) {
        page_add(page, "<th>%s", columns.items[i]->strategy ? columns.items[i]->strategy : "time");
    }
    for (const Group *row = rows->items; row < rows->items + rows->count; row++) {
        page_add(page, strchr(row->label, ' ') ? "\n<tr><td class=words>%s" : "\n<tr><td>%s",
                 row->label);
        for (size_t i = 0; i < columns.count; i++) {
            const Benchmark *record = group_find(row, columns.items[i]);
            if (record && record->status == ENDING_OK) {
                page_add(page, "<td>");
                add_time(page, record, row, longest);
                page_add(page, "<small>%s</small>", remark(record, rows).text);
            } else {
                page_add(page, "<td class=bad>%s", record ? ending_names[record->status] : "");
            }
        }
    }
    page_end_table(page);
    free(columns.items);
}

void contrast_add_lines(Plot *plot, const Groups *steps, Reading *read) {
    Benchmarks strategies = groups_strategies(steps);
    for (size_t i = 0; i < strategies.count; i++) {
        for (const Group *step = steps->items; step < steps->items + steps->count; step++) {
            const Benchmark *record = group_find(step, strategies.items[i]);
            double value = record && record->status == ENDING_OK ? read(record, steps) : NAN;
            if (isfinite(value)) {
                series_add(plot_strategy(plot, STYLE_MARKED_LINE, strategies.items[i]->strategy),
                           step->position, value);
            }
        }
    }
    free(strategies.items);
}

Axis contrast_count_axis(const char *title, const Groups *steps) {
    enum { MOST_TICKS = 9 };
    Axis axis = {title, .scale = SCALE_LOG};
    double least_ratio =
        pow(steps->items[steps->count - 1].position / steps->items[0].position, 1.0 / MOST_TICKS);
    double last = 0;
    for (const Group *step = steps->items; step < steps->items + steps->count; step++) {
        if (step->position >= last * least_ratio) {
            axis_add_tick(&axis, step->position, text_copy(step->label));
            last = step->position;
        }
    }
    return axis;
}

Figure remark_load_ratio(const Benchmark *record, const Groups *rows) {
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "load %.2f", read_load_ratio(record, rows));
    return figure;
}

double read_load_ratio(const Benchmark *record, const Groups *steps) {
    (void)steps;
    return record->execution.load_ratio;
}
