/* Strategies against each other over several rows or steps, as a table or as lines. */
#include "harness/report/page/page.h"

#include <math.h>
#include <stdlib.h>

static double longest_in(const RecordGroups *rows) {
    double longest = 0;
    for (size_t i = 0; i < rows->count; i++) {
        longest = fmax(longest, group_seconds(&rows->items[i]).max);
    }
    return longest;
}

static void add_time(ReportPage *page, const Benchmark *record, const RecordGroup *row,
                     double longest) {
    double seconds = record_seconds(record);
    Spread rivals = group_seconds(row);
    if (seconds > 0) {
        doc_styled(page->doc,
                   seconds == rivals.min && seconds < rivals.max ? TEXT_STRONG : TEXT_PLAIN, "%s",
                   format_seconds(seconds).text);
        doc_bar(page->doc, strategy_colour(record->strategy ? record->strategy : ""),
                seconds / longest);
    }
}

void contrast_add_table(ReportPage *page, const char *corner, const RecordGroups *rows,
                        Remark *remark) {
    Benchmarks columns = groups_strategies(rows);
    double longest = longest_in(rows);
    doc_table(page->doc, region_printf(&page->doc->region, "%c%s",
                                       strchr(rows->items[0].label, ' ') ? '~' : '<', corner));
    for (size_t i = 0; i < columns.count; i++) {
        doc_column(page->doc, ALIGN_LEFT, 0,
                   columns.items[i]->strategy ? columns.items[i]->strategy : "time");
    }
    for (const RecordGroup *row = rows->items; row < rows->items + rows->count; row++) {
        doc_row(page->doc);
        doc_cell(page->doc, "%s", row->label);
        for (size_t i = 0; i < columns.count; i++) {
            const Benchmark *record = group_find(row, columns.items[i]);
            doc_start_cell(page->doc);
            if (record && record->status == RUN_OK) {
                add_time(page, record, row, longest);
                doc_styled(page->doc, TEXT_SMALL, "%s", remark(record, rows).text);
            } else if (record) {
                doc_styled(page->doc, TEXT_BAD, "%s", run_status_names[record->status]);
            }
        }
    }
    free(columns.items);
}

static void add_point(Plot *plot, const RecordGroups *steps, double x, const Benchmark *record,
                      PlottedValue *read) {
    Interval seconds = record_seconds_range(record);
    double value = read(record, steps, record_seconds(record));
    double ends[] = {read(record, steps, seconds.low), read(record, steps, seconds.high)};
    if (isfinite(value)) {
        series_add_range(plot_strategy(plot, STYLE_MARKED_LINE, record->strategy), x, value,
                         fmin(value, fmin(ends[0], ends[1])), fmax(value, fmax(ends[0], ends[1])));
        plot->is_predicted |= record->predicted;
    }
}

void contrast_add_lines(Plot *plot, const RecordGroups *steps, PlottedValue *read) {
    Benchmarks strategies = groups_strategies(steps);
    for (size_t i = 0; i < strategies.count; i++) {
        for (const RecordGroup *step = steps->items; step < steps->items + steps->count; step++) {
            const Benchmark *record = group_find(step, strategies.items[i]);
            if (record && record->status == RUN_OK) {
                add_point(plot, steps, step->position, record, read);
            }
        }
    }
    free(strategies.items);
}

Axis contrast_count_axis(const char *title, const RecordGroups *steps) {
    enum { MOST_TICKS = 9 };
    Axis axis = {title, .scale = SCALE_LOG};
    double least_ratio =
        pow(steps->items[steps->count - 1].position / steps->items[0].position, 1.0 / MOST_TICKS);
    double last = 0;
    for (const RecordGroup *step = steps->items; step < steps->items + steps->count; step++) {
        if (step->position >= last * least_ratio) {
            axis_add_tick(&axis, step->position, text_copy(step->label));
            last = step->position;
        }
    }
    return axis;
}

Formatted contrast_remark_load(const Benchmark *record, const RecordGroups *rows) {
    (void)rows;
    return format_text("load %.2f", record->execution.load_ratio);
}

double contrast_load_ratio(const Benchmark *record, const RecordGroups *steps, double seconds) {
    (void)steps, (void)seconds;
    return record->execution.load_ratio;
}

double contrast_throughput(const Benchmark *record, const RecordGroups *steps, double seconds) {
    (void)steps;
    return seconds > 0 ? (double)record->input_rows / seconds : NAN;
}
