/* The comparison of strategies that `join`, `query` and `predict` print. */
#include "harness/report/views/views.h"

#include "harness/results/figures.h"

#include <inttypes.h>

static const char MEASURED_COLUMNS[] = "~strategy:15|time:8|[interval]:19|rows/s:7|copies:6|load "
                                       "ratio:10|bytes sent:10|peak memory:11";
static const char PREDICTED_COLUMNS[] = "~predicted:12|load ratio:10|busiest node rows:17|bytes "
                                        "sent:10|memory/node:11|output rows:15|time:8|<bound by";
static const char REMARK_INDENT[] = "                ";

static void add_subject(Document *doc, const Benchmark *record) {
    if (record->kind == BENCHMARK_QUERY) {
        doc_paragraph(doc, "", "%s: a query over %s rows",
                      span_shown(span_of(record->query.query), 200).text,
                      format_count(record->input_rows).text);
        return;
    }
    doc_paragraph(doc, "", "%s: %s join of %s and %s rows",
                  span_shown(span_of(record->join.workload), 200).text, record->join.type,
                  format_count(record->join.left_table_rows).text,
                  format_count(record->join.right_table_rows).text);
    Figures figures = figures_of(record);
    if (figures.left_row_bytes != sizeof(Row) || figures.right_row_bytes != sizeof(Row)) {
        doc_text(doc, " (%.0f and %.0f bytes wide)", figures.left_row_bytes,
                 figures.right_row_bytes);
    }
}

void view_job_titles(Document *doc, const Benchmark *record) {
    if (record->estimated) {
        doc_paragraph(doc, "",
                      "ESTIMATED from statistics, which name only the common values, and do "
                      "not say which values match.");
    }
    if (record->modelled) {
        doc_paragraph(
            doc, "",
            "MODELLED: the heaviest keys are planned and routed as in a run, and the others "
            "are placed at random. Another --seed shows how much that matters.");
        doc_gap(doc);
    }
    doc_table(doc, record->predicted ? PREDICTED_COLUMNS : MEASURED_COLUMNS);
}

static void add_predicted_cells(Document *doc, const Benchmark *record, const Figures *figures) {
    const Execution *execution = &record->execution;
    const ForecastRecord *forecast = &execution->forecast;
    bool is_over = record->status == RUN_DOES_NOT_FIT;
    doc_cell(doc, "%.2f", execution->load_ratio);
    doc_cell(doc, "%s",
             format_count(rank_load(&execution->per_rank.items[execution_busiest_rank(execution)]))
                 .text);
    doc_cell(doc, "%s", format_bytes((uint64_t)figures->bytes_sent).text);
    doc_cell(doc, "%s", format_bytes((uint64_t)figures->peak_join_bytes).text);
    doc_cell(doc, "%s", format_count(record->answer.output_rows).text);
    doc_cell(doc, "%s", forecast->bound ? format_seconds(forecast->predicted_seconds).text : "-");
    doc_cell(doc, "%s", is_over ? ">limit" : forecast->bound ? forecast->bound : "-");
}

static void add_measured_cells(Document *doc, const Benchmark *record, const Figures *figures) {
    doc_cell(doc, "%s", format_seconds(record->timing.median_seconds).text);
    doc_cell(doc, "%s", format_seconds_range(figures->low_seconds, figures->high_seconds).text);
    doc_cell(doc, "%s", format_rate(record->timing.rows_per_second).text);
    doc_cell(doc, "%.1f", record->timing.copies);
    doc_cell(doc, "%.2f", record->execution.load_ratio);
    doc_cell(doc, "%s", format_bytes((uint64_t)figures->bytes_sent).text);
    doc_cell(doc, "%s", format_bytes((uint64_t)figures->peak_join_bytes).text);
}

/* What the columns have no room for. */
static void add_remarks(Document *doc, const Benchmark *record, const Figures *figures) {
    doc_paragraph(doc, REMARK_INDENT, "first run %s; %.0f pass%s",
                  format_seconds(figures->first_seconds).text, figures->passes,
                  figures->passes > 1 ? "es" : "");
    if (figures->wire_bytes > 0) {
        doc_text(doc, "; %s on the wire", format_bytes((uint64_t)figures->wire_bytes).text);
    }
    if (figures->max_bytes_received > 0) {
        doc_text(doc, "; a rank receives up to %s",
                 format_bytes((uint64_t)figures->max_bytes_received).text);
    }
    for (size_t i = 0; record->other_plans.count && rounds_execution(record, i); i++) {
        const Execution *execution = rounds_execution(record, i);
        PlanTimes times = rounds_of_plan(record, execution);
        doc_paragraph(doc, REMARK_INDENT, "chose %s in %zu round(s): %s, with %s of memory",
                      execution->plan.chosen, times.rounds,
                      format_seconds(times.median_seconds).text,
                      format_bytes((uint64_t)OVER_RANKS(execution, peak_join_bytes).max).text);
    }
}

void view_job_row(Document *doc, const Benchmark *record) {
    Figures figures = figures_of(record);
    doc_resume_table(doc, record->predicted ? PREDICTED_COLUMNS : MEASURED_COLUMNS);
    doc_row(doc);
    doc_cell(doc, "%s", record->strategy);
    if (record->predicted) {
        add_predicted_cells(doc, record, &figures);
    } else if (benchmark_had_bad_message(record)) {
        doc_cell(doc, "WRONG RESULT: the exchange lost or changed a message");
    } else if (record->status == RUN_WRONG) {
        doc_cell(
            doc, "WRONG RESULT%s: expected %s rows, got %s%s", record->is_control ? ", caught" : "",
            format_count(record->expected.output_rows).text,
            format_count(record->answer.output_rows).text,
            record->expected.output_rows == record->answer.output_rows ? " with other values" : "");
    } else if (record->status == RUN_DOES_NOT_FIT) {
        doc_cell(doc, "does not fit: needs %s on a rank, and the limit is %s",
                 format_bytes(record->needed_bytes).text, format_bytes(record->memory_limit).text);
    } else {
        add_measured_cells(doc, record, &figures);
        add_remarks(doc, record, &figures);
    }
}

void print_job_row(const Benchmark *record, bool is_first) {
    Document doc = {0};
    if (is_first) {
        add_subject(&doc, record);
        doc_text(&doc,
                 record->predicted ? ", PREDICTED for %d nodes" : " on %d rank(s) x %d thread(s)",
                 (int)record->ranks, (int)record->threads);
        view_node_note(&doc, "", &record->nodes);
        doc_gap(&doc);
        view_job_titles(&doc, record);
    }
    view_job_row(&doc, record);
    doc_print(&doc);
}

static void add_verified(Document *doc, const Benchmark *record) {
    doc_gap(doc);
    doc_paragraph(doc, "",
                  "Verified: %s rows, checksum %016" PRIx64 ". A copy of %s tables takes %s.",
                  format_count(record->answer.output_rows).text, record->answer.checksum,
                  record->kind == BENCHMARK_QUERY ? "the" : "both",
                  format_seconds(record->timing.copy_seconds).text);
    if (record->encode_seconds > 0) {
        doc_paragraph(doc, "", "Encoding the text keys took %s, outside the timer.",
                      format_seconds(record->encode_seconds).text);
    }
    if (record->query.untimed) {
        doc_paragraph(doc, "", "%s", record->query.untimed);
    }
}

void print_job_details(const Result *result, bool brief) {
    Document doc = {0};
    const Benchmarks *records = &result->benchmarks;
    for (size_t i = 0; i < records->count && !doc.blocks.count; i++) {
        if (benchmark_is_timed(records->items[i])) {
            add_verified(&doc, records->items[i]);
        }
    }
    view_forecast_basis(&doc, records);
    for (size_t i = 0; i < records->count; i++) {
        if (!benchmark_was_refused(records->items[i])) {
            view_plan(&doc, records->items[i], brief);
        }
    }
    view_diagnosis(&doc, &result->findings);
    doc_print(&doc);
}

void print_job_curves(const Result *result) {
    Document doc = {0};
    view_curves(&doc, &result->benchmarks);
    view_forecast_basis(&doc, &result->benchmarks);
    view_diagnosis(&doc, &result->findings);
    doc_print(&doc);
}
