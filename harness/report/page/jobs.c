/* An account of each join and query, with its strategies side by side; and of the kernels. */
#include "harness/report/page/page.h"

#include "harness/results/figures.h"

#include <stdlib.h>

static void add_time_cells(ReportPage *page, const Benchmark *record) {
    cell_seconds(page, record->timing.median_seconds);
    doc_cell(page->doc, "%s", format_interval(record).text);
    doc_cell(page->doc, "%s", format_rate(record->timing.rows_per_second).text);
}

static void add_row(ReportPage *page, const Benchmark *record) {
    doc_row(page->doc);
    cell_subject(page, record);
    if (record->status != RUN_OK) {
        doc_start_cell(page->doc);
        doc_styled(page->doc, TEXT_BAD, "%s", run_status_names[record->status]);
        return;
    }
    Figures figures = figures_of(record);
    if (record->predicted) {
        const char *bound = record->execution.forecast.bound;
        cell_seconds(page, figures.predicted_seconds);
        doc_cell(page->doc, "%s", bound ? bound : "");
    } else {
        add_time_cells(page, record);
        cell_seconds(page, figures.first_seconds);
    }
    doc_cell(page->doc, "%.2f", figures.load_ratio);
    cell_bytes(page, figures.bytes_sent);
    cell_bytes(page, figures.wire_bytes);
    cell_bytes(page, figures.max_bytes_received);
    cell_bytes(page, figures.peak_join_bytes);
    cell_count(page, figures.passes);
    cell_keys(page, &record->execution.hot_keys, record->execution.hot_keys.count);
}

static void add_table(ReportPage *page, const Benchmarks *records) {
    char *columns = memory_printf(
        "<strategy|%s|load ratio|bytes sent|wire bytes|most received|peak memory|passes|<hot keys",
        records->items[0]->predicted ? "predicted|<mostly" : "median|interval|rows/s|first run");
    doc_table(page->doc, columns);
    free(columns);
    for (size_t i = 0; i < records->count; i++) {
        add_row(page, records->items[i]);
    }
}

static void add_choices(ReportPage *page, const Benchmark *record) {
    for (size_t i = 0; rounds_execution(record, i); i++) {
        const Execution *execution = rounds_execution(record, i);
        PlanTimes times = rounds_of_plan(record, execution);
        if (execution->plan.chosen && times.rounds) {
            doc_paragraph(page->doc, "", "%s chose %s in %d of %d round(s): %s, with %s of memory.",
                          record->strategy, execution->plan.chosen, (int)times.rounds,
                          (int)record->timing.rounds.count,
                          format_seconds(times.median_seconds).text,
                          format_bytes((uint64_t)OVER_RANKS(execution, peak_join_bytes).max).text);
        } else if (execution->plan.chosen) {
            doc_paragraph(page->doc, "", "%s chose %s.", record->strategy, execution->plan.chosen);
        }
    }
}

static void add_introduction(ReportPage *page, const Benchmark *record) {
    if (record->kind == BENCHMARK_QUERY) {
        doc_paragraph(page->doc, "", "%s: a query over %s rows. %s", record->query.query,
                      format_count(record->input_rows).text,
                      record->query.untimed ? record->query.untimed : "");
    } else {
        doc_paragraph(page->doc, "", "%s: %s join of %s and %s rows.", record->join.workload,
                      record->join.type, format_count(record->join.left_table_rows).text,
                      format_count(record->join.right_table_rows).text);
    }
    doc_text(page->doc, "%s", prediction_basis(record));
    if (record->encode_seconds > 0) {
        doc_text(page->doc, " Encoding the text keys took %s, outside the timer.",
                 format_seconds(record->encode_seconds).text);
    }
    Formatted crowding = format_crowding(page, record);
    if (*crowding.text) {
        doc_text(page->doc, " Rows and bytes are exact, but time is distorted: %s.", crowding.text);
    }
    if (page->results->count > 1) {
        const Context *context = page_context(page, record);
        doc_styled(page->doc, TEXT_SMALL, " From commit %s, %s.", context->build.commit,
                   context->date);
    }
    view_node_note(page->doc, "", &record->nodes);
}

static void add_job(ReportPage *page, const RecordGroup *job, bool is_open) {
    const Benchmarks *records = &job->records;
    doc_fold(page->doc, is_open, "");
    page_add_title(page, TEXT_PLAIN, job->label, job->where);
    page_set_subject(page, job->label, job->where);
    add_introduction(page, records->items[0]);
    add_table(page, records);
    for (size_t i = 0; i < records->count; i++) {
        add_choices(page, records->items[i]);
    }
    page_add_forecasts(page, records);
    page_add_job_plots(page, records);
    page_add_traffic_maps(page, records);
    page_add_operators(page, records);
    page_add_counters(page, records);
    doc_start(page->doc, BLOCK_FOLD_END);
}

static void add_kind(ReportPage *page, BenchmarkKind kind, const char *heading) {
    enum { MOST_OPEN = 3 };
    RecordGroups jobs = page_jobs(page, kind);
    for (size_t i = 0; i < jobs.count; i++) {
        page_start_section(page, heading);
        add_job(page, &jobs.items[i], jobs.count <= MOST_OPEN || i + 1 == jobs.count);
    }
    groups_free(&jobs);
}

static void add_kernels(ReportPage *page) {
    Benchmarks kernels = {0};
    for (size_t i = 0; i < page->newest.count; i++) {
        if (page->newest.items[i]->kind == BENCHMARK_KERNEL) {
            LIST_ADD(&kernels, page->newest.items[i]);
        }
    }
    if (kernels.count) {
        page_start_section(page, "Kernels");
        doc_table(page->doc, "<kernel|median|interval|rows/s");
        for (size_t i = 0; i < kernels.count; i++) {
            doc_row(page->doc);
            cell_subject(page, kernels.items[i]);
            add_time_cells(page, kernels.items[i]);
        }
        page_add_counters(page, &kernels);
    }
    free(kernels.items);
}

void page_add_jobs(ReportPage *page) {
    add_kind(page, BENCHMARK_JOIN, "Each join");
    add_kind(page, BENCHMARK_QUERY, "Each query");
    add_kernels(page);
}
