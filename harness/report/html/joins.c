/* The section that sets each join's strategies side by side. */
#include "harness/report/html/page.h"

#include "harness/report/terminal/format.h"
#include "harness/results/figures.h"
#include "kernels/base/meter.h"
#include "kernels/base/numbers.h"

#include <math.h>

static void add_time_cells(Page *page, const json_t *record) {
    const json_t *interval = json_object_get(record, "median_interval");
    page_add(page, "<td>%s<td>%s<td>%s", format_seconds(number_at(record, "median_seconds")).text,
             format_seconds_range(number_at(interval, "low"), number_at(interval, "high")).text,
             format_rate(number_at(record, "rows_per_second")).text);
}

static void add_row(Page *page, const json_t *record, bool has_times) {
    page_add(page, "<tr><td><i style=\"background:%s\"></i>%s",
             strategy_colour(text_at(record, "strategy")), text_at(record, "strategy"));
    if (!text_at_is(record, "status", "ok")) {
        page_add(page, "<td class=bad colspan=7>%s\n", text_at(record, "status"));
        return;
    }
    if (has_times) {
        add_time_cells(page, record);
    }
    const json_t *keys = json_object_get(record, "hot_keys");
    const char *hottest = json_string_value(json_array_get(keys, 0));
    page_add(page, "<td>%.2f<td>%s<td>%s<td>%s", number_at(record, "load_ratio"),
             format_bytes((uint64_t)record_bytes_sent(record)).text,
             format_bytes((uint64_t)record_peak_bytes(record)).text,
             span_shown(span_of(hottest ? hottest : ""), 24).text);
    page_add(page, json_array_size(keys) > 1 ? " +%d\n" : "\n", (int)json_array_size(keys) - 1);
}

/* Past this many nodes a step stands for the fullest of several. */
enum { MOST_STEPS = 128 };

static void add_loads(Plot *plot, const json_t *record) {
    const json_t *ranks = json_object_get(record, "per_rank");
    size_t count = json_array_size(ranks);
    size_t group = divide_up(count, MOST_STEPS);
    double most = 0;
    for (size_t rank = 0; count > 1 && rank < count; rank++) {
        most = fmax(most, (double)record_rank_load(json_array_get(ranks, rank)));
        if ((rank + 1) % group == 0 || rank + 1 == count) {
            series_add_point(plot_strategy(plot, text_at(record, "strategy")),
                             (double)(rank - rank % group), most / 1e6);
            most = 0;
        }
    }
    plot->x_step = count <= 10 ? 1 : 0;
}

/* The mean over ranks, because with the waiting that adds up to the join's time. */
static void add_phases(Plot *plot, const json_t *record) {
    /* Muted, so that no phase is taken for a strategy. */
    static const char *const colours[PHASES] = {"#f3e5ab", "#d9c27a", "#b5a58a",
                                                "#a9c0d3", "#4f6478", "#b7cfb2",
                                                "#77906f", "#c9b3bd", "#dddddd"};
    size_t category = plot_add_category(plot, text_at(record, "strategy"));
    double end = 0;
    for (Phase phase = 0; phase < PHASES; phase++) {
        double milliseconds =
            1000 *
            spread_of(json_object_get(record, "per_rank"), "phase_seconds", phase_names[phase])
                .sum /
            number_at(record, "ranks");
        if (milliseconds > 2 * number_at(record, "median_seconds")) { /* 0.2% of the time */
            series_add_bar(plot_series(plot, phase_names[phase], colours[phase]), category, end,
                           end + milliseconds);
            end += milliseconds;
        }
    }
}

static void add_plots(Page *page, const json_t *records) {
    Plot loads = {PLOT_STEPS, "rank", .y_label = "million rows in and out"};
    Plot phases = {PLOT_STACKS, .x_label = "milliseconds, mean over ranks"};
    Plot memory = {PLOT_BARS, .x_label = "MiB on the fullest rank"};
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        const char *strategy = text_at(record, "strategy");
        if (text_at_is(record, "status", "ok")) {
            add_loads(&loads, record);
            series_add_bar(plot_strategy(&memory, strategy), plot_add_category(&memory, strategy),
                           0, record_peak_bytes(record) / (double)MIB);
        }
        if (record_is_timed(record)) {
            add_phases(&phases, record);
        }
    }
    page_add(page, "<div class=plots>\n");
    page_add_plot(page, &loads, "load", "Load per rank");
    page_add_plot(page, &phases, "phases", "Time per phase");
    page_add_plot(page, &memory, "memory", "Peak join memory");
    page_add(page, "</div>\n");
}

static void add_job(Page *page, const char *name, const json_t *records, bool is_open) {
    const json_t *first = json_array_get(records, 0);
    bool has_times = !flag_at(first, "predicted");
    page_add(page, "<details%s><summary>%s</summary>\n<p>%s: %s join of %s and %s rows.</p>\n",
             is_open ? " open" : "", name, text_at(first, "workload"), text_at(first, "type"),
             format_count(count_at(first, "left_table_rows")).text,
             format_count(count_at(first, "right_table_rows")).text);
    page_add(page, "<div class=table><table>\n<tr><th>strategy");
    page_add(page, has_times ? "<th>median<th>interval<th>rows/s%s" : "%s", "");
    page_add(page, "<th>load ratio<th>bytes sent<th>peak memory<th>hot keys\n");
    for (size_t i = 0; i < json_array_size(records); i++) {
        add_row(page, json_array_get(records, i), has_times);
    }
    page_add(page, "</table></div>\n");
    add_plots(page, records);
    page_add(page, "</details>\n");
}

static void add_kernels(Page *page) {
    page_add(page, "<h2>Kernels</h2>\n<div "
                   "class=table><table>\n<tr><th>kernel<th>median<th>interval<th>rows/s\n");
    for (size_t i = 0; i < json_array_size(page->kernels); i++) {
        page_add(page, "<tr><td><code>%s</code>",
                 text_at(json_array_get(page->kernels, i), "name"));
        add_time_cells(page, json_array_get(page->kernels, i));
    }
    page_add(page, "</table></div>\n");
}

void page_add_joins(Page *page) {
    enum { MOST_OPEN = 3 };
    json_t *jobs = page_group(page->joins, NULL);
    const char *name = NULL;
    json_t *records = NULL;
    size_t shown = 0;
    json_object_foreach(jobs, name, records) {
        page_add(page, shown ? "%s" : "<h2>Each join</h2>\n%s", "");
        shown++;
        add_job(page, name, records,
                json_object_size(jobs) <= MOST_OPEN || shown == json_object_size(jobs));
    }
    json_decref(jobs);
    if (json_array_size(page->kernels)) {
        add_kernels(page);
    }
}
