#include "harness/report/terminal/print_design.h"

#include "harness/report/terminal/print_finding.h"
#include "harness/report/terminal/print_inspection.h"
#include "kernels/base/format.h"

#include <stdio.h>
#include <stdlib.h>

static void print_table(const TableRecord *table) {
    const KeyRecord *now = &table->current, *best = &table->best;
    printf("%-21s %15s  %-21s %5.1f%%  ", span_shown(span_of(table->table), 21).text,
           format_count(table->rows).text, key_record_name(now, 21).text, 100 * now->idle_fraction);
    if (!table->advice.items[0].sql) {
        printf("(as it is)\n");
    } else if (table->has_best) {
        printf("%-21s %5.1f%%\n", key_record_name(best, 21).text, 100 * best->idle_fraction);
    } else {
        printf(table->replicate ? "(replicated)\n" : "(no key)\n");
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

/* A long name gets a line of its own. */
static void print_join(const SchemaJoinRecord *join) {
    enum { WIDTH = 46 };
    Text name = {0};
    add_side(&name, join->left, &join->left_columns);
    text_printf(&name, " = ");
    add_side(&name, join->right, &join->right_columns);
    if (strcmp(join->type, "inner") != 0) {
        text_printf(&name, " (%s)", join->type);
    }
    Shown shown = span_shown(span_of(name.data), 99);
    bool is_long = strlen(shown.text) > WIDTH;
    if (is_long) {
        printf("%s\n", shown.text);
    }
    printf("%-*s %5s  %-12s %9s  %-12s %9s\n", WIDTH, is_long ? "" : shown.text,
           format_count(join->times).text, plan_name(&join->before),
           format_seconds(join->before.estimate.total_seconds).text, plan_name(&join->after),
           format_seconds(join->after.estimate.total_seconds).text);
    free(name.data);
}

/* What the design as a whole gains, and what a kind of statement costs, are said once. */
static void print_change(const InspectResult *result, const TableRecord *table, Finding finding) {
    bool is_designed = finding.has_estimates && result->design.finding.has_estimates &&
                       finding.before.seconds == result->design.finding.before.seconds;
    finding.has_estimates &= !is_designed;
    for (const TableRecord *earlier = result->tables.items; earlier < table && finding.cost;
         earlier++) {
        const char *cost = earlier->advice.items[0].cost;
        finding.database = cost && strcmp(cost, finding.cost) == 0 ? NULL : finding.database;
    }
    print_finding(&finding, "-- ", table->table);
}

void print_design(const InspectResult *result) {
    const TableRecord *tables = result->tables.items, *end = tables + result->tables.count;
    printf("%-21s %15s  %-21s %6s  %-21s %6s\n", "table", "rows", "stored now", "idle", "advised",
           "idle");
    for (const TableRecord *table = tables; table < end; table++) {
        print_table(table);
    }
    printf("\n%-46s %5s  %-12s %9s  %-12s %9s\n", "join", "times", "now", "time", "advised",
           "time");
    for (size_t i = 0; i < result->design.joins.count; i++) {
        print_join(&result->design.joins.items[i]);
    }
    printf("\n");
    print_finding(&result->design.finding, "-- ", NULL);
    for (const TableRecord *table = tables; table < end; table++) {
        bool is_settled = !table->needs_new_key && !table->advice.items[0].sql;
        for (size_t i = is_settled; i < table->advice.count; i++) {
            print_change(result, table, table->advice.items[i]);
        }
    }
}
