/* What `compare` and `history` print: a verdict for each benchmark, with its reasons below it. */
#include "harness/report/views/views.h"

#include "harness/regress/history/wording.h"

static const char REASON_INDENT[] = "            ";

static void start_row(Document *doc, const char *verdict, const char *name) {
    doc_row(doc);
    doc_cell(doc, "%s", verdict);
    doc_cell(doc, "%s", span_shown(span_of(name), 400).text);
}

static void add_sentences(Document *doc, const char *indent, const char *label,
                          const Strings *sentences) {
    for (size_t i = 0; i < sentences->count; i++) {
        doc_paragraph(doc, indent, "%s%s", label, sentences->items[i]);
    }
}

static void add_compared(Document *doc, const ComparedBenchmark *compared) {
    const Judgement *judgement = &compared->judgement;
    start_row(doc, outcome_verdicts[judgement->outcome], compared->name);
    if (judgement->seconds[OLD] > 0) {
        doc_cell(doc, "%s", format_seconds(judgement->seconds[OLD]).text);
        doc_cell(doc, "%s", format_seconds(judgement->seconds[NEW]).text);
        doc_cell(doc, "%+.1f%%", 100 * judgement_change(judgement));
    }
    if (judgement->reasons.data) {
        doc_paragraph(doc, REASON_INDENT, "%s", judgement->reasons.data);
    }
}

void print_comparison(const Comparison *comparison) {
    Document doc = {0};
    add_sentences(&doc, "", "", &comparison->differences);
    doc_table(&doc, "<verdict:9|~benchmark:63|old:8|new:8|change:7");
    for (size_t i = 0; i < comparison->benchmarks.count; i++) {
        add_compared(&doc, &comparison->benchmarks.items[i]);
    }
    for (size_t i = 0; i < comparison->unfinished.count; i++) {
        start_row(&doc, "FAILED", comparison->unfinished.items[i]);
    }
    if (comparison->has_few_rounds) {
        doc_paragraph(&doc, "", "%s", FEW_ROUNDS_NOTE);
    }
    doc_paragraph(&doc, "", "%s", doc_keep(&doc, comparison_describe(comparison)));
    doc_print(&doc);
}

static void add_series(Document *doc, const RunSeries *series) {
    double seconds = series_latest_seconds(series);
    SeriesVerdict standing = series_verdict(series);
    start_row(doc, series_verdict_labels[standing], series->name);
    doc_cell(doc, "%zu", series->setting + 1);
    doc_cell(doc, "%zu", series->runs.count);
    doc_cell(doc, "%s", seconds > 0 ? format_seconds(seconds).text : "-");
    for (size_t i = 0; i < series->changes.count; i++) {
        const Change *change = &series->changes.items[i];
        doc_paragraph(doc, REASON_INDENT, change->standing == standing ? "%.0s" : "%s: ",
                      series_verdict_names[change->standing]);
        doc_text(doc, "%s", doc_keep(doc, change_describe(series, change)));
        add_sentences(doc, "              ", "", &change->notes);
    }
    Strings remarks = series_remarks(series);
    add_sentences(doc, REASON_INDENT, "", &remarks);
    strings_free(&remarks);
}

/* A benchmark's settings stand together. */
static void add_all_series(Document *doc, const History *history) {
    bool *is_added = region_new(&doc->region, history->series.count * sizeof *is_added);
    for (size_t first = 0; first < history->series.count; first++) {
        const char *name = is_added[first] ? NULL : history->series.items[first].name;
        for (size_t i = first; name && i < history->series.count; i++) {
            if (strcmp(history->series.items[i].name, name) == 0) {
                add_series(doc, &history->series.items[i]);
                is_added[i] = true;
            }
        }
    }
}

void print_history(const History *history, const Strings *left_out) {
    Document doc = {0};
    for (size_t i = 0; history->settings.count > 1 && i < history->settings.count; i++) {
        const Setting *setting = &history->settings.items[i];
        doc_paragraph(&doc, "", "Setting %zu, in %zu result(s) from %.10s: %s", i + 1,
                      setting->results, setting->context->date, setting->label);
    }
    doc_table(&doc, "<verdict:9|~benchmark:63|setting:7|runs:6|latest:10");
    add_all_series(&doc, history);
    add_sentences(&doc, "", "Left out: ", left_out);
    doc_paragraph(&doc, "", "%s", doc_keep(&doc, history_describe(history)));
    doc_print(&doc);
}
