/* The keys that are advised for a whole schema, and what each join gains by them. */
#include "harness/report/views/views.h"

#include <stdlib.h>

static void add_table(Document *doc, const TableRecord *table) {
    doc_row(doc);
    doc_cell(doc, "%s", span_shown(span_of(table->table), 21).text);
    doc_cell(doc, "%s", format_count(table->rows).text);
    doc_cell(doc, "%s", key_record_name(&table->current, 21).text);
    doc_cell(doc, "%.1f%%", 100 * table->current.idle_fraction);
    if (!table->advice.items[0].sql) {
        doc_cell(doc, "(as it is)");
    } else if (table->has_best) {
        doc_cell(doc, "%s", key_record_name(&table->best, 21).text);
        doc_cell(doc, "%.1f%%", 100 * table->best.idle_fraction);
    } else {
        doc_cell(doc, table->replicate ? "(replicated)" : "(no key)");
    }
}

static const char *plan_name(const JoinPlanRecord *plan) {
    static const char *const names[FLOWS][FLOWS] = {
        [FLOW_STAYS] = {"local", "moves right", "copies right"},
        [FLOW_HASHED] = {"moves left", "moves both"},
        [FLOW_BROADCAST] = {"copies left"}};
    return names[plan->left][plan->right];
}

static void add_side(Text *text, const char *table, const Strings *columns) {
    text_printf(text, "%s", table);
    for (size_t i = 0; i < columns->count; i++) {
        text_printf(text, "%s%s", i ? "," : ".", columns->items[i]);
    }
}

static void add_join(Document *doc, const SchemaJoinRecord *join) {
    Text name = {0};
    add_side(&name, join->left, &join->left_columns);
    text_printf(&name, " = ");
    add_side(&name, join->right, &join->right_columns);
    if (strcmp(join->type, "inner") != 0) {
        text_printf(&name, " (%s)", join->type);
    }
    doc_row(doc);
    doc_cell(doc, "%s", span_shown(span_of(name.data), 99).text);
    doc_cell(doc, "%s", format_count(join->times).text);
    doc_cell(doc, "%s", plan_name(&join->before));
    doc_cell(doc, "%s", format_seconds(join->before.estimate.total_seconds).text);
    doc_cell(doc, "%s", plan_name(&join->after));
    doc_cell(doc, "%s", format_seconds(join->after.estimate.total_seconds).text);
    free(name.data);
}

/* What the design as a whole gains, and what a kind of statement costs, are said once. */
static void add_change(Document *doc, const InspectResult *result, const TableRecord *table,
                       Finding finding) {
    bool is_designed = finding.has_estimates && result->design.finding.has_estimates &&
                       finding.before.seconds == result->design.finding.before.seconds;
    finding.has_estimates &= !is_designed;
    for (const TableRecord *earlier = result->tables.items; earlier < table && finding.cost;
         earlier++) {
        const char *cost = earlier->advice.items[0].cost;
        finding.database = cost && strcmp(cost, finding.cost) == 0 ? NULL : finding.database;
    }
    view_advice(doc, &finding, table->table);
}

void view_design(Document *doc, const InspectResult *result) {
    const TableRecord *tables = result->tables.items, *end = tables + result->tables.count;
    doc_table(doc, "<table:21|rows:15| <stored now:21|idle:6| <advised:21|idle:6");
    for (const TableRecord *table = tables; table < end; table++) {
        add_table(doc, table);
    }
    doc_gap(doc);
    doc_table(doc, "~join:46|times:5| <now:12|time:9| <advised:12|time:9");
    for (size_t i = 0; i < result->design.joins.count; i++) {
        add_join(doc, &result->design.joins.items[i]);
    }
    doc_gap(doc);
    view_advice(doc, &result->design.finding, NULL);
    for (const TableRecord *table = tables; table < end; table++) {
        bool is_settled = !table->needs_new_key && !table->advice.items[0].sql;
        for (size_t i = is_settled; i < table->advice.count; i++) {
            add_change(doc, result, table, table->advice.items[i]);
        }
    }
}
