/* A table of a query's operators under each strategy. */
#include "harness/report/page/page.h"

#include <math.h>
#include <stdlib.h>

/* On the slowest node; or predicted, if it did not run. */
static double seconds_of(const OperatorRecord *op) {
    double measured = operator_seconds(op).max;
    return measured > 0 ? measured : op->execution.forecast.predicted_seconds;
}

/* Over all strategies, so that their tables can be compared. */
typedef struct {
    double longest;
    bool has_both_times;
} Overview;

static Overview overview_of(const Benchmarks *records) {
    Overview overview = {0};
    for (size_t i = 0; i < records->count; i++) {
        const OperatorRecords *operators = &records->items[i]->execution.operators;
        for (const OperatorRecord *op = operators->items;
             op && op < operators->items + operators->count; op++) {
            overview.longest = fmax(overview.longest, seconds_of(op));
            overview.has_both_times |=
                !records->items[i]->predicted && op->execution.forecast.predicted_seconds > 0;
        }
    }
    return overview;
}

/* Each input, and how its rows move. */
static void add_inputs(ReportPage *page, const OperatorRecord *op) {
    const PlanRecord *plan = &op->execution.plan;
    const char *streams[SIDES] = {op->stream ? op->stream : plan->left.stream, plan->right.stream};
    for (size_t i = 0; i < op->inputs.count; i++) {
        const InputRecord *input = &op->inputs.items[i];
        const char *name = input->table
                               ? input->table
                               : region_printf(&page->doc->region, "operator %d", (int)input->from);
        const char *stream = i < SIDES ? streams[i] : NULL;
        doc_styled(page->doc, TEXT_SMALL, "%s%s%s", name, stream ? ": " : "", stream ? stream : "");
        for (size_t read = 0; read < input->reads.count; read++) {
            doc_styled(page->doc, TEXT_SMALL, "from operator %d", (int)input->reads.items[read]);
        }
        if (input->untimed) {
            doc_styled(page->doc, TEXT_SMALL, "DuckDB, untimed: %s", input->untimed);
        }
    }
}

static void add_operator(ReportPage *page, const Benchmark *record, const OperatorRecord *op,
                         Overview overview) {
    const Execution *execution = &op->execution;
    doc_row(page->doc);
    doc_cell(page->doc, "%d. %s", (int)op->number, op->description);
    add_inputs(page, op);
    doc_start_cell(page->doc);
    if (seconds_of(op) > 0) {
        doc_text(page->doc, "%s", format_seconds(seconds_of(op)).text);
        doc_bar(page->doc, strategy_colour(record->strategy), seconds_of(op) / overview.longest);
    }
    if (overview.has_both_times) {
        double predicted = execution->forecast.predicted_seconds;
        cell_seconds(page, predicted > 0 ? predicted : NAN);
    }
    Spread rows = OVER_RANKS(execution, output_rows);
    cell_count(page, (double)op->input_rows);
    cell_count(page, rows.sum);
    doc_styled(page->doc, TEXT_SMALL, "%s to %s a node", format_count((uint64_t)rows.min).text,
               format_count((uint64_t)rows.max).text);
    doc_cell(page->doc, "%.2f", execution->load_ratio);
    cell_bytes(page, OVER_RANKS(execution, bytes_sent).sum);
    cell_bytes(page, OVER_RANKS(execution, peak_join_bytes).max);
    cell_keys(page, &execution->hot_keys, op->hot_key_count);
}

static void add_strategy(ReportPage *page, const Benchmark *record, Overview overview) {
    char *columns = memory_printf(
        "~operator and inputs|<%s|%srows in|rows out|load ratio|bytes sent|peak memory|<hot keys",
        record->predicted ? "predicted" : "slowest node",
        overview.has_both_times ? "predicted|" : "");
    doc_block(page->doc, BLOCK_SUBHEADING, "Operators under %s", record->strategy);
    view_query_costs(page->doc, "", &record->execution);
    doc_table(page->doc, columns);
    for (size_t i = 0; i < record->execution.operators.count; i++) {
        add_operator(page, record, &record->execution.operators.items[i], overview);
    }
    free(columns);
}

void page_add_operators(ReportPage *page, const Benchmarks *records) {
    Overview overview = overview_of(records);
    for (size_t i = 0; i < records->count; i++) {
        if (records->items[i]->execution.operators.count) {
            add_strategy(page, records->items[i], overview);
        }
    }
}
