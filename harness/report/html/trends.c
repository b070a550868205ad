/* The sections that follow a figure across runs: over skew, over cores, and over time. */
#include "harness/report/html/page.h"

#include "harness/report/terminal/format.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const char *part, *member; /* what varies, in a name and in a record */
    const char *kind, *heading, *x_label;
    bool is_scaling;
} Sweep;

static const Sweep SWEEPS[] = {
    {"zipf:", "zipf", "skew", "Throughput against skew", "Zipf exponent", false},
    {"ranks:", "ranks", "ranks", "Scaling over ranks", "ranks", true},
    {"threads:", "threads", "threads", "Scaling over threads", "threads per rank", true},
};

static double whole_step(double span) {
    return span <= 10 ? 1 : pow(2, ceil(log2(span / 8)));
}

/* A strategy's throughput where the sweep starts. */
static double base_rate(const json_t *records, const json_t *like, const char *member,
                        double least) {
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        if (number_at(record, member) == least &&
            text_at_is(record, "strategy", text_at(like, "strategy"))) {
            return number_at(record, "rows_per_second");
        }
    }
    return 0;
}

static Plot sweep_plot(const Sweep *sweep, const json_t *records, Spread range) {
    Plot plot = {PLOT_LINES, sweep->x_label,
                 sweep->is_scaling ? "gain in throughput" : "million rows/s",
                 .x_step = sweep->is_scaling ? whole_step(range.max) : 0};
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        double unit =
            sweep->is_scaling ? base_rate(records, record, sweep->member, range.min) : 1e6;
        if (record_is_timed(record) && unit > 0) {
            series_add_point(plot_strategy(&plot, text_at(record, "strategy")),
                             number_at(record, sweep->member),
                             number_at(record, "rows_per_second") / unit);
        }
    }
    if (sweep->is_scaling && plot.series_count) {
        Series *ideal = plot_series(&plot, "ideal", "#777777");
        ideal->is_dashed = true;
        series_add_point(ideal, range.min, 1);
        series_add_point(ideal, range.max, range.max / fmax(range.min, 1));
    }
    return plot;
}

static Plot balance_plot(const Sweep *sweep, const json_t *records) {
    Plot plot = {PLOT_LINES, sweep->x_label, .y_label = "load ratio"};
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        if (text_at_is(record, "status", "ok") && number_at(record, "ranks") > 1) {
            series_add_point(plot_strategy(&plot, text_at(record, "strategy")),
                             number_at(record, sweep->member), number_at(record, "load_ratio"));
        }
    }
    return plot;
}

static void add_sweep(Page *page, const Sweep *sweep) {
    json_t *groups = page_group(page->joins, sweep->part);
    const char *name = NULL;
    json_t *records = NULL;
    size_t start = page->html.length;
    page_add(page, "<h2>%s</h2>\n<div class=plots>\n", sweep->heading);
    size_t headed = page->html.length;
    json_object_foreach(groups, name, records) {
        Spread range = spread_of(records, sweep->member, NULL);
        if (range.max > range.min) {
            Plot plot = sweep_plot(sweep, records, range);
            page_add_plot(page, &plot, sweep->kind, name);
        }
        if (range.max > range.min &&
            (!sweep->is_scaling || flag_at(json_array_get(records, 0), "predicted"))) {
            Plot plot = balance_plot(sweep, records);
            page_add_plot(page, &plot, "balance", "The busiest node's load over an even share");
        }
    }
    bool is_empty = page->html.length == headed;
    page->html.length = is_empty ? start : page->html.length;
    page_add(page, is_empty ? "%s" : "</div>\n%s", "");
    json_decref(groups);
}

void page_add_sweeps(Page *page) {
    for (size_t i = 0; i < sizeof SWEEPS / sizeof *SWEEPS; i++) {
        add_sweep(page, &SWEEPS[i]);
    }
}

/* Every timed record of every run, each marked with its run's number. */
static json_t *all_runs(const Page *page) {
    json_t *all = json_array();
    for (size_t run = 0; run < json_array_size(page->results); run++) {
        json_t *records = result_records(json_array_get(page->results, run));
        for (size_t i = 0; i < json_array_size(records); i++) {
            json_t *record = json_array_get(records, i);
            set_count(record, "run", run + 1);
            json_array_append(record_is_timed(record) ? all : NULL, record);
        }
        json_decref(records);
    }
    return all;
}

static void add_history_row(Page *page, const json_t *newest, const json_t *all) {
    const json_t *first = result_find(all, text_at(newest, "name"));
    if (first && first != newest && record_is_timed(newest)) {
        char *label = page_label(text_at(newest, "name"), false);
        page_add(
            page, "<tr><td class=name>%s<td>%s<td>%s<td>%+.0f%%\n", label,
            format_seconds(number_at(first, "median_seconds")).text,
            format_seconds(number_at(newest, "median_seconds")).text,
            100 * (number_at(newest, "median_seconds") / number_at(first, "median_seconds") - 1));
        free(label);
    }
}

static void add_history_plot(Page *page, const char *name, const json_t *records) {
    Plot plot = {PLOT_LINES, "run, as numbered below", "milliseconds",
                 .x_step = whole_step((double)json_array_size(page->results))};
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        Series *series = json_object_get(record, "strategy")
                             ? plot_strategy(&plot, text_at(record, "strategy"))
                             : plot_series(&plot, "kernel", "#555555");
        series_add_point(series, number_at(record, "run"),
                         1000 * number_at(record, "median_seconds"));
    }
    page_add_plot(page, &plot, "history", name);
}

void page_add_history(Page *page) {
    json_t *all = all_runs(page);
    json_t *groups = page_group(all, NULL);
    const char *name = NULL;
    json_t *records = NULL;
    bool any = false;
    json_object_foreach(groups, name, records) {
        Spread runs = spread_of(records, "run", NULL);
        if (runs.max > runs.min) {
            page_add(page, any ? "%s" : "<h2>History</h2>\n<div class=plots>\n%s", "");
            any = true;
            add_history_plot(page, name, records);
        }
    }
    if (any) {
        page_add(
            page,
            "</div>\n<div class=table><table>\n<tr><th>benchmark<th>first<th>last<th>change\n");
        for (size_t i = 0; i < json_array_size(page->joins) + json_array_size(page->kernels); i++) {
            size_t joins = json_array_size(page->joins);
            add_history_row(page,
                            i < joins ? json_array_get(page->joins, i)
                                      : json_array_get(page->kernels, i - joins),
                            all);
        }
        page_add(page, "</table></div>\n");
    }
    json_decref(groups);
    json_decref(all);
}
