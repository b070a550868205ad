/* Cells and phrases that several sections have. */
#include "harness/report/page/page.h"

#include <math.h>

void cell_subject(ReportPage *page, const Benchmark *record) {
    doc_start_cell(page->doc);
    if (record->strategy) {
        doc_swatch(page->doc, strategy_colour(record->strategy));
        doc_text(page->doc, "%s", record->strategy);
    } else {
        page_add_title(page, TEXT_PLAIN, record->name, setting_label(&page->settings, record));
    }
}

void cell_bytes(ReportPage *page, double bytes) {
    doc_cell(page->doc, "%s", isnan(bytes) ? "" : format_bytes((uint64_t)bytes).text);
}

void cell_seconds(ReportPage *page, double seconds) {
    doc_cell(page->doc, "%s", isnan(seconds) ? "" : format_seconds(seconds).text);
}

void cell_count(ReportPage *page, double count) {
    doc_cell(page->doc, "%s", isnan(count) ? "" : format_count((uint64_t)count).text);
}

void cell_keys(ReportPage *page, const Strings *named, uint64_t count) {
    enum { MOST_NAMED = 10, LETTERS = 12, LETTERS_IN_HINT = 80 };
    Text hint = {0};
    for (size_t i = 0; i < named->count && i < MOST_NAMED; i++) {
        text_printf(&hint, i ? ", %s" : "%s",
                    span_shown(span_of(named->items[i]), LETTERS_IN_HINT).text);
    }
    doc_start_cell(page->doc)->hint = doc_keep(page->doc, hint.data);
    doc_text(page->doc, "%s",
             span_shown(span_of(named->count ? named->items[0] : ""), LETTERS).text);
    if (count > (named->count > 0)) {
        doc_text(page->doc, named->count ? " +%s" : "%s",
                 format_count(count - (named->count > 0)).text);
    }
}

Formatted format_interval(const Benchmark *record) {
    Interval interval = record->timing.median_interval;
    return record->timing.seconds.count > 1 ? format_seconds_range(interval.low, interval.high)
                                            : (Formatted){"one run"};
}

/* The share of a typical repetition for which a thread waited for its core. */
static double queued_share(const Timing *timing) {
    Samples queued = samples_copy(timing->queued_seconds.items, timing->queued_seconds.count);
    return samples_take_median(&queued) / timing->median_seconds;
}

Formatted format_crowding(const ReportPage *page, const Benchmark *record) {
    const Context *context = page_context(page, record);
    uint64_t processors = 0;
    /* Emulated hosts are all one machine. */
    for (size_t i = 0; i < (context->emulated_cluster ? 1 : context->hosts.count); i++) {
        processors += context->hosts.items[i].topology.processors;
    }
    const double notable_share = 0.1;
    Formatted figure = {0};
    if (benchmark_is_timed(record) && queued_share(&record->timing) > notable_share) {
        figure = format_text("other work took a core for %.0f%% of the time",
                             100 * fmin(queued_share(&record->timing), 1));
    } else if (!record->predicted && processors && record->ranks * record->threads > processors) {
        figure = format_text("%s threads shared %s processors",
                             format_count(record->ranks * record->threads).text,
                             format_count(processors).text);
    }
    return figure;
}

const char *prediction_basis(const Benchmark *record) {
    return record->estimated ? " Rows and bytes are estimated from a database's statistics."
           : record->modelled
               ? " Rows and bytes are modelled from the keys' counts, without routing every row."
               : "";
}
