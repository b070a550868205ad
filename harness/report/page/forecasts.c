/* Predicted beside measured time. */
#include "harness/report/page/page.h"

#include <math.h>
#include <stdlib.h>

/* Names may differ in the machine's file, and in a suite's mark on its predictions. */
static bool is_prediction_of(const Benchmark *prediction, const Benchmark *record) {
    char *names[] = {benchmark_name_without(prediction, "as:", "machine:"),
                     benchmark_name_without(record, "machine:", NULL)};
    bool is_same = strcmp(names[0], names[1]) == 0;
    free(names[0]);
    free(names[1]);
    return is_same;
}

/* Its own, or else the latest of the same job, strategy and size that `predict` made. A prediction
 * for a rate that the user named is for another cluster, and has another name. */
const ForecastRecord *page_forecast_for(const ReportPage *page, const Benchmark *record) {
    if (!benchmark_is_timed(record)) {
        return NULL;
    }
    if (record->execution.forecast.predicted_seconds > 0) {
        return &record->execution.forecast;
    }
    const Benchmark *found = NULL;
    for (size_t i = 0; i < page->newest.count; i++) {
        const Benchmark *other = page->newest.items[i];
        if (other->predicted && record_seconds(other) > 0 && (!found || other->run > found->run) &&
            is_prediction_of(other, record)) {
            found = other;
        }
    }
    return found ? &found->execution.forecast : NULL;
}

static double error_of(const ForecastRecord *forecast, const Benchmark *record) {
    return forecast->predicted_seconds / record->timing.median_seconds - 1;
}

static void add_row(ReportPage *page, const Benchmark *record, const ForecastRecord *forecast) {
    doc_row(page->doc);
    cell_subject(page, record);
    cell_seconds(page, record->timing.median_seconds);
    cell_seconds(page, forecast->predicted_seconds);
    char *links = forecast->link_rate > 0 ? setting_links_label(forecast) : text_copy("one host");
    doc_cell(page->doc, "%+.0f%%", 100 * error_of(forecast, record));
    doc_cell(page->doc, "%s", forecast->bound ? forecast->bound : "");
    doc_cell(page->doc, "%s", links);
    doc_cell(page->doc, "%s", forecast->assumed ? forecast->assumed : "");
    free(links);
}

void page_add_forecasts(ReportPage *page, const Benchmarks *records) {
    bool has_table = false;
    for (size_t i = 0; i < records->count; i++) {
        const ForecastRecord *forecast = page_forecast_for(page, records->items[i]);
        if (forecast && !has_table) {
            doc_block(page->doc, BLOCK_SUBHEADING, "Predicted beside measured time");
            doc_table(page->doc,
                      "<strategy|measured|predicted|error|<mostly|<predicted for|~assuming");
            has_table = true;
        }
        if (forecast) {
            add_row(page, records->items[i], forecast);
        }
    }
}

void page_summarise_forecasts(ReportPage *page) {
    Samples errors = {0};
    double worst = 0;
    int crowded = 0;
    for (size_t i = 0; i < page->newest.count; i++) {
        const ForecastRecord *forecast = page_forecast_for(page, page->newest.items[i]);
        if (forecast) {
            double error = error_of(forecast, page->newest.items[i]);
            LIST_ADD(&errors, fabs(error));
            crowded += *format_crowding(page, page->newest.items[i]).text != 0;
            worst = fabs(error) > fabs(worst) ? error : worst;
        }
    }
    if (errors.count) {
        doc_block(page->doc, BLOCK_ITEM,
                  "%d measured time(s) have a prediction beside them. It is off by %.0f%% in "
                  "the median, and by %+.0f%% at worst.",
                  (int)errors.count, 100 * samples_median(&errors), 100 * worst);
    }
    if (crowded) {
        doc_text(page->doc, " %d of those runs did not have their cores to themselves.", crowded);
    }
    free(errors.items);
}
