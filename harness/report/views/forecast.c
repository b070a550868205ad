/* Predicted times, and the calibration that they rest on. */
#include "harness/report/views/views.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void add_link(Document *doc, const char *name, const Link *link, uint32_t ranks) {
    doc_row(doc);
    doc_cell(doc, "%s", name);
    doc_cell(doc, "%.3g Gbit/s, a latency of %s, and %s for a collective of %" PRIu32 " ranks",
             link_gigabits(link), format_seconds(link->latency).text,
             format_seconds(link_collective_seconds(link, ranks)).text, ranks);
}

static void add_fabric(Document *doc, const Calibration *calibration) {
    for (size_t i = 0; i < calibration->fabric_points; i++) {
        FabricPoint point = calibration->fabric[i];
        doc_row(doc);
        doc_cell(doc, "%" PRIu64 " hosts", point.hosts);
        doc_cell(doc, "each send %.3g Gbit/s in an all-to-all",
                 8e-9 / link_two_way_seconds(&calibration->speeds.network) / point.congestion);
    }
}

static void add_steps(Document *doc, const Calibration *calibration) {
    doc_gap(doc);
    doc_paragraph(
        doc, "",
        "Nanoseconds for one thread, from trials of up to %s rows, which they fit to %.0f%%:",
        format_count(calibration->trial_rows).text, 100 * calibration->misfit);
    doc_resume_table(doc, "  <:22|:7| <:22|:7| <:22|:7");
    for (Step step = 0; step < STEPS; step++) {
        if (step % 3 == 0) {
            doc_row(doc);
        }
        doc_cell(doc, "%s", step_names[step]);
        doc_cell(doc, "%7.3f", 1e9 * calibration->speeds.step_seconds[step]);
    }
}

void print_calibration(const Calibration *calibration) {
    const Speeds *speeds = &calibration->speeds;
    int threads = speeds->machine.threads;
    Document doc = {0};
    doc_paragraph(&doc, "", "%" PRIu32 " rank(s) x %d thread(s), with %" PRIu32 " on a host",
                  calibration->ranks, threads, speeds->ranks_per_host);
    if (speeds->threads_per_core > 1) {
        doc_text(&doc, " and %.3g threads to a core", speeds->threads_per_core);
    }
    if (calibration->ranks > 1) {
        doc_text(&doc, ", under --exchange %s", calibration->exchange);
    }
    doc_gap(&doc);
    doc_resume_table(&doc, "<:14|<");
    doc_row(&doc);
    doc_cell(&doc, "a rank");
    doc_cell(&doc, "joins %s narrow rows/s, and emits %s pairs/s of a repeated key",
             format_rate(1 / speeds_row_seconds(speeds)).text,
             format_rate(threads / fmax(speeds->step_seconds[STEP_OUTPUT_RUN], 1e-12)).text);
    doc_row(&doc);
    doc_cell(&doc, "a host");
    doc_cell(&doc, "reads and writes %.3g GB/s of memory", 1e-9 * speeds->memory_bandwidth);
    if (calibration_spans_hosts(calibration)) {
        add_link(&doc, "network", &speeds->network, calibration->ranks);
        add_fabric(&doc, calibration);
    } else {
        doc_row(&doc);
        doc_cell(&doc, "network");
        doc_cell(&doc, "not measured, as there is one host; give predict --link-rate");
    }
    if (calibration->knows_memory) {
        add_link(&doc, "shared memory", &speeds->memory, speeds->ranks_per_host);
    }
    add_steps(&doc, calibration);
    doc_print(&doc);
}

/* Of a list of nodes the last has the most, and so the most to assume. */
static const Benchmark *last_with_forecast(const Benchmarks *records) {
    for (size_t i = records->count; i-- > 0;) {
        if (records->items[i]->execution.forecast.predicted_seconds > 0) {
            return records->items[i];
        }
    }
    return NULL;
}

static bool has_other_rate(const Benchmarks *records, double rate) {
    bool has = false;
    for (size_t i = 0; i < records->count; i++) {
        double own = records->items[i]->execution.forecast.link_rate;
        has |= own > 0 && own != rate;
    }
    return has;
}

void view_forecast_basis(Document *doc, const Benchmarks *records) {
    const Benchmark *record = last_with_forecast(records);
    if (!record || !record->predicted) {
        return;
    }
    const ForecastRecord *forecast = &record->execution.forecast;
    doc_gap(doc);
    doc_paragraph(doc, "", "The times are a model's, for %" PRIu64 " thread(s) a node",
                  record->threads);
    if (record->ranks > forecast->ranks_per_host) {
        doc_text(doc, ", %" PRIu64 " node(s) a host, and links of ", forecast->ranks_per_host);
        if (!has_other_rate(records, forecast->link_rate)) {
            doc_text(doc, "%.4g Gbit/s and ", forecast->link_rate);
        }
        doc_text(doc, "%s latency.", format_seconds(1e-6 * forecast->link_latency).text);
    } else {
        doc_text(doc, " on one host.");
    }
    if (forecast->assumed) {
        doc_text(doc, " Assumed: %s. 'skewbench calibrate' measures a cluster for --machine.",
                 forecast->assumed);
    }
}

void view_forecast(Document *doc, const ForecastRecord *forecast) {
    if (forecast->predicted_seconds <= 0) {
        return;
    }
    const Samples *range = &forecast->predicted_range_seconds;
    doc_paragraph(doc, "  ", "Predicted Time: %s",
                  format_seconds(forecast->predicted_seconds).text);
    if (range->count) {
        doc_text(doc, " (%s to %s)", format_seconds(range->items[0]).text,
                 format_seconds(range->items[1]).text);
    }
    doc_text(doc, ", bound by %s", forecast->bound);
    const char *separator = ";";
    for (Phase phase = 0; phase < PHASES; phase++) {
        double seconds = forecast->predicted_phase_seconds[phase];
        if (seconds >= forecast->predicted_seconds / 200) {
            doc_text(doc, "%s %s %s", separator, phase_names[phase], format_seconds(seconds).text);
            separator = ",";
        }
    }
}
