#include "harness/report/terminal/print_forecast.h"

#include "harness/report/terminal/chart.h"
#include "kernels/base/format.h"
#include "kernels/base/messages.h"
#include "kernels/base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void print_link(const char *name, const Link *link, uint32_t ranks) {
    printf("%-14s %.3g Gbit/s, a latency of %s, and %s for a collective of %" PRIu32 " ranks\n",
           name, link_gigabits(link), format_seconds(link->latency).text,
           format_seconds(link_collective_seconds(link, ranks)).text, ranks);
}

void print_calibration(const Calibration *calibration) {
    const Speeds *speeds = &calibration->speeds;
    int threads = speeds->machine.threads;
    progress_done();
    printf("%" PRIu32 " rank(s) x %d thread(s), with %" PRIu32 " on a host", calibration->ranks,
           threads, speeds->ranks_per_host);
    printf(speeds->crowding > 1 ? " and %.3g threads to a core\n\n" : "\n\n", speeds->crowding);
    printf("%-14s joins %s narrow rows/s, and emits %s pairs/s of a repeated key\n", "a rank",
           format_rate(1 / speeds_row_seconds(speeds)).text,
           format_rate(threads / fmax(speeds->step_seconds[STEP_OUTPUT_RUN], 1e-12)).text);
    if (calibration_spans_hosts(calibration)) {
        print_link("network", &speeds->network, calibration->ranks);
    } else {
        printf("%-14s not measured, as there is one host; give predict --link-rate\n", "network");
    }
    if (calibration->knows_memory) {
        print_link("shared memory", &speeds->memory, speeds->ranks_per_host);
    }
    printf("\nNanoseconds for one thread, from trials of up to %s rows, which they fit to %.0f%%:",
           format_count(calibration->trial_rows).text, 100 * calibration->misfit);
    for (Step step = 0; step < STEPS; step++) {
        printf("%s  %-22s %7.3f", step % 3 ? "" : "\n", step_names[step],
               1e9 * speeds->step_seconds[step]);
    }
    printf("\n");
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

void print_forecast_basis(const Benchmarks *records) {
    const Benchmark *record = last_with_forecast(records);
    if (!record || !record->predicted) {
        return;
    }
    const ForecastRecord *forecast = &record->execution.forecast;
    Text text = {0};
    text_printf(&text, "The times are a model's, for %" PRIu64 " thread(s) a node",
                record->threads);
    if (record->ranks > forecast->ranks_per_host) {
        text_printf(&text, ", %" PRIu64 " node(s) a host, and links of ", forecast->ranks_per_host);
        if (!has_other_rate(records, forecast->link_rate)) {
            text_printf(&text, "%.4g Gbit/s and ", forecast->link_rate);
        }
        text_printf(&text, "%s latency.", format_seconds(1e-6 * forecast->link_latency).text);
    } else {
        text_printf(&text, " on one host.");
    }
    if (forecast->assumed) {
        text_printf(&text, " Assumed: %s. 'skewbench calibrate' measures a cluster for --machine.",
                    forecast->assumed);
    }
    printf("\n");
    print_wrapped("", text.data);
    free(text.data);
}

void print_forecast(const ForecastRecord *forecast) {
    if (forecast->predicted_seconds <= 0) {
        return;
    }
    Text text = {0};
    text_printf(&text, "Predicted Time: %s, bound by %s",
                format_seconds(forecast->predicted_seconds).text, forecast->bound);
    const char *separator = ";";
    for (Phase phase = 0; phase < PHASES; phase++) {
        double seconds = forecast->predicted_phase_seconds[phase];
        if (seconds >= forecast->predicted_seconds / 200) {
            text_printf(&text, "%s %s %s", separator, phase_names[phase],
                        format_seconds(seconds).text);
            separator = ",";
        }
    }
    print_wrapped("  ", text.data);
    free(text.data);
}
