/* The section that sets the strategies of each join and query side by side. */
#include "harness/report/html/page.h"

#include "harness/report/query_costs.h"
#include "harness/report/terminal/format.h"
#include "harness/results/figures.h"
#include "harness/results/rounds.h"
#include "kernels/base/numbers.h"

#include <math.h>
#include <stdlib.h>

static void add_time_cells(Page *page, const Benchmark *record) {
    Interval interval = record->timing.median_interval;
    page_add(page, "<td>%s<td>%s<td>%s", format_seconds(record->timing.median_seconds).text,
             format_seconds_range(interval.low, interval.high).text,
             format_rate(record->timing.rows_per_second).text);
}

/* A figure that the record lacks leaves its cell empty. */
static void add_bytes_cell(Page *page, double bytes) {
    page_add(page, "<td>%s", isnan(bytes) ? "" : format_bytes((uint64_t)bytes).text);
}

static void add_keys_cell(Page *page, const Texts *named, uint64_t count) {
    page_add(page, "<td>%s", span_shown(span_of(named->count ? named->items[0] : ""), 24).text);
    int more = (int)count - (named->count > 0);
    page_add(page, more > 0 ? " +%d\n" : "\n", more);
}

static void add_row(Page *page, const Benchmark *record) {
    page_add(page, "<tr><td><i style=\"background:%s\"></i>%s", strategy_colour(record->strategy),
             record->strategy);
    if (record->status != ENDING_OK) {
        page_add(page, "<td class=bad colspan=11>%s\n", ending_names[record->status]);
        return;
    }
    Figures figures = figures_of(record);
    if (!record->predicted) {
        add_time_cells(page, record);
        page_add(page, "<td>%s",
                 isnan(figures.first_seconds) ? "" : format_seconds(figures.first_seconds).text);
    }
    page_add(page, "<td>%.2f", figures.load_ratio);
    add_bytes_cell(page, figures.bytes_sent);
    add_bytes_cell(page, figures.wire_bytes);
    add_bytes_cell(page, figures.max_bytes_received);
    add_bytes_cell(page, figures.peak_join_bytes);
    page_add(page, "<td>%s",
             isnan(figures.passes) ? "" : format_count((uint64_t)figures.passes).text);
    add_keys_cell(page, &record->execution.hot_keys, record->execution.hot_keys.count);
}

static void add_operator(Page *page, const OperatorRecord *op) {
    Spread seconds = operator_seconds(op);
    Spread rows = OVER_RANKS(&op->execution, output_rows);
    page_add(page, "<tr><td class=name>%d. %s<td>[%s, %s]<td>%.2f<td>%s", (int)op->number,
             op->description, format_count((uint64_t)rows.min).text,
             format_count((uint64_t)rows.max).text, op->execution.load_ratio,
             seconds.max > 0 ? format_seconds_range(seconds.min, seconds.max).text : "");
    add_bytes_cell(page, OVER_RANKS(&op->execution, bytes_sent).sum);
    add_bytes_cell(page, OVER_RANKS(&op->execution, peak_join_bytes).max);
    add_keys_cell(page, &op->execution.hot_keys, op->hot_key_count);
}

static void add_operators(Page *page, const Benchmark *record) {
    const OperatorRecords *operators = &record->execution.operators;
    if (operators->count == 0) {
        return;
    }
    char *costs = query_costs(&record->execution);
    page_add(page,
             "<p><b>%s</b>. %s</p>\n<div class=table><table>\n<tr><th>operator<th>rows per "
             "node<th>load ratio<th>time<th>bytes sent<th>peak memory<th>hot keys\n",
             record->strategy, costs);
    for (size_t i = 0; i < operators->count; i++) {
        add_operator(page, &operators->items[i]);
    }
    page_add(page, "</table></div>\n");
    free(costs);
}

static void add_choices(Page *page, const Benchmark *record) {
    for (size_t i = 0; rounds_execution(record, i); i++) {
        const Execution *execution = rounds_execution(record, i);
        PlanTimes times = rounds_of_plan(record, execution);
        if (execution->plan.chosen && times.rounds) {
            page_add(page, "<p>%s chose %s in %d of %d round(s): %s, with %s of memory.</p>\n",
                     record->strategy, execution->plan.chosen, (int)times.rounds,
                     (int)record->timing.rounds.count, format_seconds(times.median_seconds).text,
                     format_bytes((uint64_t)OVER_RANKS(execution, peak_join_bytes).max).text);
        }
    }
}

/* Past this many nodes a step stands for the fullest of several. */
enum { MOST_STEPS = 128 };

static void add_loads(Plot *plot, const Benchmark *record) {
    size_t count = record->execution.per_rank.count;
    size_t group = divide_up(count, MOST_STEPS);
    double most = 0;
    for (size_t rank = 0; count > 1 && rank < count; rank++) {
        most = fmax(most, (double)rank_load(&record->execution.per_rank.items[rank]));
        if ((rank + 1) % group == 0 || rank + 1 == count) {
            series_add_point(plot_strategy(plot, record->strategy), (double)(rank - rank % group),
                             most / 1e6);
            most = 0;
        }
    }
    plot->x_step = count <= 10 ? 1 : 0;
}

static void add_phases(Plot *plot, const Benchmark *record) {
    /* Muted, so that no phase is taken for a strategy. */
    static const char *const colours[PHASES] = {"#f3e5ab", "#d9c27a", "#b5a58a",
                                                "#a9c0d3", "#4f6478", "#b7cfb2",
                                                "#77906f", "#c9b3bd", "#dddddd"};
    size_t category = plot_add_category(plot, record->strategy);
    double seconds[PHASES];
    rounds_divide_time(record, seconds);
    double end = 0;
    for (Phase phase = 0; phase < PHASES; phase++) {
        double milliseconds = 1000 * seconds[phase];
        if (milliseconds > 2 * record->timing.median_seconds) { /* 0.2% of the time */
            series_add_bar(plot_series(plot, phase_names[phase], colours[phase]), category, end,
                           end + milliseconds);
            end += milliseconds;
        }
    }
}

static void add_plots(Page *page, const Benchmarks *records) {
    Plot loads = {PLOT_STEPS, "rank", .y_label = "million rows in and out"};
    Plot phases = {PLOT_STACKS, .x_label = "milliseconds of the median, by mean shares"};
    Plot memory = {PLOT_BARS, .x_label = "MiB on the fullest rank"};
    for (size_t i = 0; i < records->count; i++) {
        const Benchmark *record = records->items[i];
        const char *strategy = record->strategy;
        if (record->status == ENDING_OK) {
            add_loads(&loads, record);
            series_add_bar(plot_strategy(&memory, strategy), plot_add_category(&memory, strategy),
                           0, figures_of(record).peak_join_bytes / (double)MIB);
        }
        if (benchmark_is_timed(record)) {
            add_phases(&phases, record);
        }
    }
    page_add(page, "<div class=plots>\n");
    page_add_plot(page, &loads, "load", "Load per rank");
    page_add_plot(page, &phases, "phases", "Time per phase");
    page_add_plot(page, &memory, "memory", "Peak join memory");
    page_add(page, "</div>\n");
}

static void add_job(Page *page, const char *name, const Benchmarks *records, bool is_open) {
    const Benchmark *first = records->items[0];
    page_add(page, "<details%s><summary>%s</summary>\n", is_open ? " open" : "", name);
    if (first->kind == BENCHMARK_QUERY) {
        page_add(page, "<p>%s: a query over %s rows. %s</p>\n", first->query.query,
                 format_count(first->input_rows).text,
                 first->query.untimed ? first->query.untimed : "");
    } else {
        page_add(page, "<p>%s: %s join of %s and %s rows.</p>\n", first->join.workload,
                 first->join.type, format_count(first->join.left_table_rows).text,
                 format_count(first->join.right_table_rows).text);
    }
    page_add(page, "<div class=table><table>\n<tr><th>strategy");
    page_add(page, first->predicted ? "%s" : "<th>median<th>interval<th>rows/s<th>first run%s", "");
    page_add(page, "<th>load ratio<th>bytes sent<th>wire bytes<th>most received<th>peak "
                   "memory<th>passes<th>hot keys\n");
    for (size_t i = 0; i < records->count; i++) {
        add_row(page, records->items[i]);
    }
    page_add(page, "</table></div>\n");
    for (size_t i = 0; i < records->count; i++) {
        add_choices(page, records->items[i]);
    }
    if (first->encode_seconds > 0) {
        page_add(page, "<p>Encoding the text keys took %s, outside the timer.</p>\n",
                 format_seconds(first->encode_seconds).text);
    }
    add_plots(page, records);
    for (size_t i = 0; i < records->count; i++) {
        add_operators(page, records->items[i]);
    }
    page_add(page, "</details>\n");
}

static void add_kernels(Page *page, const Benchmarks *kernels) {
    page_add(page, "<h2>Kernels</h2>\n<div "
                   "class=table><table>\n<tr><th>kernel<th>median<th>interval<th>rows/s\n");
    for (size_t i = 0; i < kernels->count; i++) {
        page_add(page, "<tr><td><code>%s</code>", kernels->items[i]->name);
        add_time_cells(page, kernels->items[i]);
    }
    page_add(page, "</table></div>\n");
}

static void add_jobs(Page *page, BenchmarkKind kind, const char *heading) {
    enum { MOST_OPEN = 3 };
    Groups jobs = page_group(&page->newest[kind], NULL);
    if (jobs.count) {
        page_add(page, "<h2>%s</h2>\n", heading);
    }
    for (size_t i = 0; i < jobs.count; i++) {
        add_job(page, jobs.items[i].label, &jobs.items[i].records,
                jobs.count <= MOST_OPEN || i + 1 == jobs.count);
    }
    groups_free(&jobs);
}

void page_add_joins(Page *page) {
    add_jobs(page, BENCHMARK_JOIN, "Each join");
    add_jobs(page, BENCHMARK_QUERY, "Each query");
    if (page->newest[BENCHMARK_KERNEL].count) {
        add_kernels(page, &page->newest[BENCHMARK_KERNEL]);
    }
}
