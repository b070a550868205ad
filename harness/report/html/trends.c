/* The sections that follow a figure across runs: over the workload's shape, over cores, and over
 * time. */
#include "harness/report/html/page.h"

#include "harness/report/terminal/format.h"
#include "harness/results/figures.h"
#include "kernels/base/numbers.h"

#include <math.h>
#include <stdlib.h>

/* An exact figure that is drawn beside a sweep's throughput, and explains it. */
typedef struct {
    const char *kind, *caption, *y_label;
    double (*of)(const Benchmark *record);
} Cause;

static double load_ratio(const Benchmark *record) {
    return record->execution.load_ratio;
}

static double mebibytes_sent(const Benchmark *record) {
    return figures_of(record).bytes_sent / (double)MIB;
}

static const Cause BALANCE = {"balance", "The busiest node's load over an even share", "load ratio",
                              load_ratio};
static const Cause TRAFFIC = {"traffic", "What all nodes send to the others", "MiB sent",
                              mebibytes_sent};

typedef struct {
    const char *part; /* of a benchmark's name, before the number that varies */
    const char *kind, *heading, *x_label;
    const Cause *cause;
    bool is_scaling;
    double (*by_default)(const Benchmark *record); /* optional: for a name without the part */
} Sweep;

static double default_zipf(const Benchmark *record) {
    return record->join.has_zipf ? record->join.zipf : NAN;
}

static const Sweep SWEEPS[] = {
    {"zipf:", "skew", "Throughput against skew", "Zipf exponent", &BALANCE,
     .by_default = default_zipf},
    {"right-zipf:", "right-skew", "Throughput against the right table's skew",
     "right Zipf exponent", .cause = &BALANCE},
    {"hot-share:", "hot-share", "Throughput against the hot keys' share", "share of left rows",
     .cause = &BALANCE},
    {"hot-count:", "hot-count", "Throughput against the number of hot keys", "hot keys",
     .cause = &BALANCE},
    {"null-share:", "null-share", "Throughput against NULL keys", "share of left rows",
     .cause = &BALANCE},
    {"match-rate:", "match-rate", "Throughput against match rate",
     "share of left rows with a partner", .cause = &TRAFFIC},
    {"width:", "width", "Throughput against row width", "bytes in a row", .cause = &TRAFFIC},
    {"ranks:", "ranks", "Scaling over ranks", "ranks", &BALANCE, .is_scaling = true},
    {"threads:", "threads", "Scaling over threads", "threads per rank", &BALANCE,
     .is_scaling = true},
};

/* The record's place along the sweep, or NAN. */
static double position(const Sweep *sweep, const Benchmark *record) {
    size_t length = strlen(sweep->part);
    for (const char *at = strchr(record->name, '/'); at; at = strchr(at + 1, '/')) {
        if (strncmp(at + 1, sweep->part, length) == 0) {
            return strtod(at + 1 + length, NULL);
        }
    }
    return sweep->by_default ? sweep->by_default(record) : NAN;
}

static Spread range_of(const Sweep *sweep, const Benchmarks *records) {
    Spread range = {.min = NAN, .max = NAN};
    for (size_t i = 0; i < records->count; i++) {
        range.min = fmin(range.min, position(sweep, records->items[i]));
        range.max = fmax(range.max, position(sweep, records->items[i]));
    }
    return range;
}

static double whole_step(double span) {
    return span <= 10 ? 1 : pow(2, ceil(log2(span / 8)));
}

/* A strategy's throughput where the sweep starts. */
static double base_rate(const Sweep *sweep, const Benchmarks *records, const Benchmark *like,
                        double least) {
    for (size_t i = 0; i < records->count; i++) {
        const Benchmark *record = records->items[i];
        if (position(sweep, record) == least && strcmp(record->strategy, like->strategy) == 0) {
            return record->timing.rows_per_second;
        }
    }
    return 0;
}

static Plot sweep_plot(const Sweep *sweep, const Benchmarks *records, Spread range) {
    Plot plot = {PLOT_LINES, sweep->x_label,
                 sweep->is_scaling ? "gain in throughput" : "million rows/s",
                 .x_step = sweep->is_scaling ? whole_step(range.max) : 0};
    for (size_t i = 0; i < records->count; i++) {
        const Benchmark *record = records->items[i];
        double unit = sweep->is_scaling ? base_rate(sweep, records, record, range.min) : 1e6;
        if (benchmark_is_timed(record) && unit > 0 && isfinite(position(sweep, record))) {
            series_add_point(plot_strategy(&plot, record->strategy), position(sweep, record),
                             record->timing.rows_per_second / unit);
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

static Plot cause_plot(const Sweep *sweep, const Benchmarks *records) {
    Plot plot = {PLOT_LINES, sweep->x_label, .y_label = sweep->cause->y_label};
    for (size_t i = 0; i < records->count; i++) {
        const Benchmark *record = records->items[i];
        if (record->status == ENDING_OK && record->ranks > 1 && isfinite(position(sweep, record))) {
            series_add_point(plot_strategy(&plot, record->strategy), position(sweep, record),
                             sweep->cause->of(record));
        }
    }
    return plot;
}

static void add_sweep(Page *page, const Sweep *sweep) {
    Benchmarks all = {0};
    for (BenchmarkKind kind = BENCHMARK_JOIN; kind <= BENCHMARK_QUERY; kind++) {
        for (size_t i = 0; i < page->newest[kind].count; i++) {
            LIST_ADD(&all, page->newest[kind].items[i]);
        }
    }
    Groups groups = page_group(&all, sweep->part);
    free(all.items);
    size_t start = page->html.length;
    page_add(page, "<h2>%s</h2>\n<div class=plots>\n", sweep->heading);
    size_t headed = page->html.length;
    for (size_t i = 0; i < groups.count; i++) {
        const Benchmarks *records = &groups.items[i].records;
        Spread range = range_of(sweep, records);
        if (range.max > range.min) {
            Plot plot = sweep_plot(sweep, records, range);
            page_add_plot(page, &plot, sweep->kind, groups.items[i].label);
        }
        if (range.max > range.min && (!sweep->is_scaling || records->items[0]->predicted)) {
            Plot plot = cause_plot(sweep, records);
            page_add_plot(page, &plot, sweep->cause->kind, sweep->cause->caption);
        }
    }
    bool is_empty = page->html.length == headed;
    page->html.length = is_empty ? start : page->html.length;
    page_add(page, is_empty ? "%s" : "</div>\n%s", "");
    groups_free(&groups);
}

void page_add_sweeps(Page *page) {
    for (size_t i = 0; i < sizeof SWEEPS / sizeof *SWEEPS; i++) {
        add_sweep(page, &SWEEPS[i]);
    }
}

/* Every timed record of every run, oldest first. */
static Benchmarks all_timed(const Results *results) {
    Benchmarks all = {0};
    for (size_t run = 0; run < results->count; run++) {
        const Benchmarks *records = &results->items[run].benchmarks;
        for (size_t i = 0; i < records->count; i++) {
            if (benchmark_is_timed(records->items[i])) {
                LIST_ADD(&all, records->items[i]);
            }
        }
    }
    return all;
}

static void add_history_row(Page *page, const Benchmark *newest, const Benchmarks *all) {
    const Benchmark *first = benchmarks_find(all, newest->name);
    if (first && first != newest && benchmark_is_timed(newest)) {
        char *label = page_label(newest->name, false);
        page_add(page, "<tr><td class=name>%s<td>%s<td>%s<td>%+.0f%%\n", label,
                 format_seconds(first->timing.median_seconds).text,
                 format_seconds(newest->timing.median_seconds).text,
                 100 * (newest->timing.median_seconds / first->timing.median_seconds - 1));
        free(label);
    }
}

static void add_history_plot(Page *page, const Group *group) {
    Plot plot = {PLOT_LINES, "run, as numbered below", "milliseconds",
                 .x_step = whole_step((double)page->results->count)};
    for (size_t i = 0; i < group->records.count; i++) {
        const Benchmark *record = group->records.items[i];
        Series *series = record->strategy ? plot_strategy(&plot, record->strategy)
                                          : plot_series(&plot, "kernel", "#555555");
        series_add_point(series, (double)record->run + 1, 1000 * record->timing.median_seconds);
    }
    page_add_plot(page, &plot, "history", group->label);
}

void page_add_history(Page *page) {
    Benchmarks all = all_timed(page->results);
    Groups groups = page_group(&all, NULL);
    bool any = false;
    for (size_t i = 0; i < groups.count; i++) {
        const Benchmarks *records = &groups.items[i].records;
        if (records->items[records->count - 1]->run > records->items[0]->run) {
            page_add(page, any ? "%s" : "<h2>History</h2>\n<div class=plots>\n%s", "");
            any = true;
            add_history_plot(page, &groups.items[i]);
        }
    }
    if (any) {
        page_add(
            page,
            "</div>\n<div class=table><table>\n<tr><th>benchmark<th>first<th>last<th>change\n");
        for (BenchmarkKind kind = 0; kind < BENCHMARK_KINDS; kind++) {
            for (size_t i = 0; i < page->newest[kind].count; i++) {
                add_history_row(page, page->newest[kind].items[i], &all);
            }
        }
        page_add(page, "</table></div>\n");
    }
    groups_free(&groups);
    free(all.items);
}
