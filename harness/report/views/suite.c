/* A suite's records, as they are measured. */
#include "harness/report/views/views.h"

#include <stdlib.h>

static void part_from_previous(Document *doc, const SuitePrinter *printer) {
    if (printer->has_printed) {
        doc_gap(doc);
    }
}

/* Our figures, beside those that a field case has reported. */
static void add_ours(Document *doc, const Benchmark *record) {
    const Execution *execution = &record->execution;
    if (record->kind == BENCHMARK_QUERY) {
        doc_paragraph(doc, "    ", "ours:     %s rows, in %s on the fullest rank; %s sent",
                      record->verified ? "right" : "wrong",
                      format_bytes((uint64_t)OVER_RANKS(execution, peak_join_bytes).max).text,
                      format_bytes((uint64_t)OVER_RANKS(execution, bytes_sent).sum).text);
        return;
    }
    Spread left = OVER_RANKS(execution, left_rows);
    doc_paragraph(doc, "    ",
                  "ours:     %s left and %s right rows after the exchange; %s left on one node",
                  format_count((uint64_t)left.sum).text,
                  format_count((uint64_t)OVER_RANKS(execution, right_rows).sum).text,
                  format_count((uint64_t)left.max).text);
}

static void add_job(Document *doc, const SuitePrinter *printer, const Benchmark *record) {
    char *job = benchmark_job_name(record, NULL);
    char *previous_job = printer->previous ? benchmark_job_name(printer->previous, NULL) : NULL;
    if (!previous_job || strcmp(job, previous_job) != 0) {
        part_from_previous(doc, printer);
        doc_paragraph(doc, "", "%s", job);
        view_job_titles(doc, record);
    }
    free(job);
    free(previous_job);
    view_job_row(doc, record);
    if (record->execution.per_rank.count && record->reported) {
        add_ours(doc, record);
    }
}

static void add_kernel(Document *doc, const SuitePrinter *printer, const Benchmark *record) {
    static const char COLUMNS[] = "<kernel:42|time:8|[interval]:19|rows/s:7|ns/row/thread:16";
    if (!printer->previous || printer->previous->kind != BENCHMARK_KERNEL) {
        part_from_previous(doc, printer);
        doc_table(doc, COLUMNS);
    }
    const Timing *timing = &record->timing;
    doc_resume_table(doc, COLUMNS);
    doc_row(doc);
    doc_cell(doc, "%s", record->name);
    doc_cell(doc, "%s", format_seconds(timing->median_seconds).text);
    doc_cell(doc, "%s",
             format_seconds_range(timing->median_interval.low, timing->median_interval.high).text);
    doc_cell(doc, "%s", format_rate(timing->rows_per_second).text);
    doc_cell(doc, "%.2f",
             1e9 * (double)(record->ranks * record->threads) / timing->rows_per_second);
    for (size_t i = 0; i < record->kernel.counters_per_row.count; i++) {
        const EventRate *rate = &record->kernel.counters_per_row.items[i];
        doc_paragraph(doc, "    ", "%-16s %10.4g per row", rate->event, rate->count);
    }
}

static void print_entry(Document *doc, SuitePrinter *printer, const Benchmark *record,
                        const char *reported) {
    if (reported) {
        doc_paragraph(doc, "    ", "reported: %s", reported);
    }
    doc_print(doc);
    *printer = (SuitePrinter){.has_printed = true, .previous = record};
}

void print_suite_benchmark(SuitePrinter *printer, const Benchmark *record) {
    Document doc = {0};
    (record->kind == BENCHMARK_KERNEL ? add_kernel : add_job)(&doc, printer, record);
    print_entry(&doc, printer, record, record->reported);
}

void print_suite_predictions(SuitePrinter *printer, const Benchmarks *records, bool as_curves) {
    Document doc = {0};
    if (as_curves) {
        part_from_previous(&doc, printer);
        view_curves(&doc, records);
    }
    for (size_t i = 0; !as_curves && i < records->count; i++) {
        print_suite_benchmark(printer, records->items[i]);
    }
    view_forecast_basis(&doc, records);
    print_entry(&doc, printer, NULL, NULL);
}

void print_suite_storage(SuitePrinter *printer, const StorageRecord *record) {
    Document doc = {0};
    part_from_previous(&doc, printer);
    doc_paragraph(&doc, "", "%s", record->name);
    for (size_t i = 0; i < record->keys.count; i++) {
        const KeyRecord *key = &record->keys.items[i];
        doc_paragraph(
            &doc, "    ", "ours:     by %s: %s; top value x %s; %s empty nodes; %.1f%% idle",
            key->columns.items[0], verdict_names[key->verdict], format_count(key->top_rows).text,
            format_count(key->empty_nodes).text, 100 * key->idle_fraction);
    }
    print_entry(&doc, printer, NULL, record->reported);
}
