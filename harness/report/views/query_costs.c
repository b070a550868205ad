/* The operator of a query that costs most, and its costliest values. */
#include "harness/report/views/views.h"

#include "kernels/base/numbers.h"

#include <inttypes.h>
#include <math.h>

static uint64_t busiest_rows(const OperatorRecord *op) {
    const RankRecords *ranks = &op->execution.per_rank;
    return ranks->count ? rank_load(&ranks->items[execution_busiest_rank(&op->execution)]) : 0;
}

static void add_values(Document *doc, const OperatorRecord *op) {
    enum { MOST_NAMED = 3 };
    if (op->heavy_values.count == 0) {
        doc_text(doc, *op->keys ? " No value of %s stands out." : "%s",
                 span_shown(span_of(op->keys), 200).text);
        return;
    }
    doc_text(doc, " Its costliest values of %s:", span_shown(span_of(op->keys), 200).text);
    for (size_t i = 0; i < min_u64(op->heavy_values.count, MOST_NAMED); i++) {
        const HeavyValueRecord *value = &op->heavy_values.items[i];
        doc_text(doc, "%s %s (about %s", i ? "," : "", span_shown(span_of(value->value), 60).text,
                 format_count(value->left_rows).text);
        doc_text(doc,
                 value->right_rows           ? " left and %s right rows)"
                 : op->kind == RECORDED_JOIN ? " left rows)"
                                             : " rows)",
                 format_count(value->right_rows).text);
    }
    doc_text(doc, ".");
}

void view_query_costs(Document *doc, const char *indent, const Execution *execution) {
    const OperatorRecord *costliest = NULL;
    double seconds = 0;
    for (size_t i = 0; i < execution->operators.count; i++) {
        const OperatorRecord *op = &execution->operators.items[i];
        costliest = !costliest || busiest_rows(op) > busiest_rows(costliest) ? op : costliest;
        seconds += operator_seconds(op).sum;
    }
    if (!costliest) {
        doc_paragraph(doc, indent,
                      "The query has no join or grouping for the ranks, which only scan.");
        return;
    }
    doc_paragraph(doc, indent,
                  "Costliest operator: %" PRIu64
                  ", %s. Its busiest node has %s rows in and out, %.2f times an even share",
                  costliest->number, span_shown(span_of(costliest->description), 400).text,
                  format_count(busiest_rows(costliest)).text, costliest->execution.load_ratio);
    doc_text(doc, seconds > 0 ? ", and it takes %.0f%% of the time." : ".",
             100 * operator_seconds(costliest).sum / fmax(seconds, 1e-12));
    add_values(doc, costliest);
}
