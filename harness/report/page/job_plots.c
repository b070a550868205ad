/* The plots of one join or query: its nodes' load, its phases and its memory. */
#include "harness/report/page/page.h"

#include "harness/results/figures.h"
#include "kernels/base/numbers.h"

#include <math.h>

/* Past this many nodes a step stands for the fullest of several. */
enum { MOST_STEPS = 128 };

static uint64_t bytes_received(const RankRecord *rank) {
    return rank->bytes_received;
}

static void add_nodes(Plot *plot, const Benchmark *record, uint64_t read(const RankRecord *)) {
    const RankRecords *ranks = &record->execution.per_rank;
    size_t group = divide_up(ranks->count, MOST_STEPS);
    double most = 0;
    for (size_t rank = 0; ranks->count > 1 && rank < ranks->count; rank++) {
        most = fmax(most, (double)read(&ranks->items[rank]));
        if ((rank + 1) % group == 0 || rank + 1 == ranks->count) {
            Series *series = plot_strategy(plot, STYLE_LINE, record->strategy);
            series_add(series, (double)(rank - rank % group) - 0.5, most);
            series_add(series, (double)rank + 0.5, most);
            most = 0;
        }
    }
}

static Axis node_axis(const Benchmark *record) {
    size_t most_ticks = record->nodes.node_names.count ? 4 : 8;
    size_t ranks = record->execution.per_rank.count;
    Axis axis = {"node", .scale = SCALE_FITTED};
    for (size_t rank = 0; rank < ranks;
         rank += (size_t)1 << bits_for(divide_up(ranks, most_ticks))) {
        axis_add_tick(&axis, (double)rank,
                      text_copy(node_shown(&record->nodes.node_names, rank, 16).text));
    }
    return axis;
}

static char *row_label(const Benchmark *record) {
    return text_copy(span_shown(span_of(record->strategy), 28).text);
}

/* Has a series for each phase, so that the key is in their order. */
static Plot phases_plot(void) {
    /* Muted, so that no phase is taken for a strategy. */
    static const char *const colours[PHASES] = {"#f3e5ab", "#d9c27a", "#b5a58a",
                                                "#a9c0d3", "#4f6478", "#b7cfb2",
                                                "#77906f", "#c9b3bd", "#dddddd"};
    Plot plot = {.x = {"time", .quantity = IN_SECONDS}, .y.scale = SCALE_ROWS, .is_small = true};
    for (Phase phase = 0; phase < PHASES; phase++) {
        plot_series(&plot, STYLE_BARS, phase_names[phase], colours[phase]);
    }
    return plot;
}

static void add_phases(Plot *plot, char *label, const double seconds[PHASES], double total) {
    const double least_share = 0.002;
    double row = plot_add_row(plot, label);
    double end = 0;
    for (Phase phase = 0; phase < PHASES; phase++) {
        if (seconds[phase] > least_share * total) {
            series_add_range(&plot->series.items[phase], end, row, end, end + seconds[phase]);
            end += seconds[phase];
        }
    }
}

static void add_times(Plot *plot, const ReportPage *page, const Benchmark *record) {
    const ForecastRecord *forecast =
        record->predicted ? &record->execution.forecast : page_forecast_for(page, record);
    if (!record->predicted) {
        double seconds[PHASES];
        rounds_divide_time(record, seconds);
        add_phases(plot, row_label(record), seconds, record->timing.median_seconds);
        Interval interval = record_seconds_range(record);
        series_add_range(plot_series(plot, STYLE_BAR_WHISKERS, NULL, "#222222"),
                         record->timing.median_seconds, (double)plot->y.ticks.count - 1,
                         interval.low, interval.high);
    }
    if (forecast && forecast->predicted_seconds > 0) {
        add_phases(plot, record->predicted ? row_label(record) : text_copy("(predicted)"),
                   forecast->predicted_phase_seconds, forecast->predicted_seconds);
    }
}

static void add_memory(Plot *plot, const Benchmark *record) {
    double row = plot_add_row(plot, row_label(record));
    series_add_range(plot_series(plot, STYLE_BARS, NULL, strategy_colour(record->strategy)), 0, row,
                     0, figures_of(record).peak_join_bytes);
}

void page_add_job_plots(ReportPage *page, const Benchmarks *records) {
    Plot loads = {.y = {"rows in and out", .quantity = IN_COUNTS}, .is_small = true};
    Plot received = {.y = {"received", .quantity = IN_BYTES}, .is_small = true};
    Plot phases = phases_plot();
    Plot memory = {.x = {"on the fullest rank", .quantity = IN_BYTES},
                   .y.scale = SCALE_ROWS,
                   .is_small = true};
    const Benchmark *any = records->items[0];
    for (size_t i = 0; i < records->count; i++) {
        const Benchmark *record = records->items[i];
        if (record->status != RUN_OK) {
            continue;
        }
        any = record;
        add_nodes(&loads, record, rank_load);
        if (!record->execution.traffic.bytes.count && figures_of(record).max_bytes_received > 0) {
            add_nodes(&received, record, bytes_received);
        }
        add_times(&phases, page, record);
        add_memory(&memory, record);
    }
    loads.is_predicted = received.is_predicted = phases.is_predicted = memory.is_predicted =
        any->predicted;
    loads.x = node_axis(any);
    received.x = node_axis(any);
    page_add_plot(page, loads, "load per node", "Load per node", "");
    page_add_plot(page, received, "bytes received", "Bytes received per node", "");
    page_add_plot(page, phases, "time per phase", "Time per phase", "");
    page_add_plot(page, memory, "peak memory", "Peak join memory", "");
}
