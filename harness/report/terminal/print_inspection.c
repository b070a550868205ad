#include "harness/report/terminal/print_inspection.h"

#include "harness/report/terminal/chart.h"
#include "harness/report/terminal/print_finding.h"
#include "kernels/base/format.h"
#include "kernels/base/messages.h"
#include "kernels/base/numbers.h"
#include "kernels/base/text.h"

#include <stdio.h>
#include <stdlib.h>

Shown key_record_name(const KeyRecord *key, size_t width) {
    Text name = {0};
    for (size_t i = 0; i < key->columns.count; i++) {
        text_printf(&name, "%s%s", i ? "," : "", key->columns.items[i]);
    }
    bool is_replicated = key->node_rows.count > 1 && key->rows &&
                         key->node_rows.items[0] == key->rows &&
                         key->node_rows.items[1] == key->rows;
    const char *placement = key->columns.count ? "(real placement)"
                            : is_replicated    ? "(replicated)"
                                               : "(no key)";
    Shown shown = span_shown(
        key->real_placement ? span_of(placement) : (Span){name.data, name.length}, width);
    free(name.data);
    return shown;
}

static void print_key_row(const KeyRecord *key) {
    bool is_suitable = key->verdict == VERDICT_SUITABLE;
    printf("%-21s %-6s %1s%12s %11s %6s %7s %7.1f %5.1f%% %s%s\n", key_record_name(key, 21).text,
           key->key_type, key->counts_are_exact && !key->estimated ? "" : "~",
           format_count(key->distinct).text, format_count(key->nulls).text,
           format_count(key->empty_nodes).text, format_count(key->nodes_off_mean).text,
           key->skew_coefficient, 100 * key->idle_fraction, verdict_names[key->verdict],
           !is_suitable        ? ""
           : key->uneven       ? ", lumpy"
           : key->uneven_bytes ? ", heavy"
                               : "");
}

static void print_top_values(const KeyRecord *key) {
    Text line = {0};
    text_printf(&line, key->top_rows == 1 ? "No value repeats." : "Top values:");
    for (size_t i = 0; key->top_rows > 1 && i < key->top_values.count; i++) {
        const TopValueRecord *top = &key->top_values.items[i];
        text_printf(&line, top->value ? "%s '%s'" : "%s NULL", i ? "," : "",
                    span_shown(span_of(top->value ? top->value : ""), 30).text);
        text_printf(&line, " x %s", format_count(top->rows).text);
    }
    print_wrapped("  ", line.data);
    free(line.data);
}

static void print_picture(const KeyRecord *key) {
    printf("\nRows per node by %s\n", key_record_name(key, 80).text);
    chart_print_nodes(key->node_rows.items, key->node_rows.count, &key->nodes.node_names);
    print_node_note("  ", &key->nodes);
    if (!key->real_placement && key->rows > 1) {
        print_top_values(key);
        uint64_t partitions = max_u64(key->partitions, 1);
        printf("  A suitable key has at least %s values, none with over %s rows.\n",
               format_count(partitions).text, format_count(key->rows / partitions).text);
    }
}

static void print_subpartitions(const SubpartitionsRecord *periods) {
    printf("\nSecond-level partitions by %s\n", span_shown(span_of(periods->column), 60).text);
    if (periods->kept) {
        printf("  kept: %s, from %s to %s, with %s rows\n", format_count(periods->kept).text,
               periods->oldest_kept, periods->newest, format_count(periods->kept_rows).text);
        printf("  rows in each: least %s, median %s, most %s\n",
               format_count((uint64_t)periods->least_rows).text,
               format_count((uint64_t)periods->median_rows).text,
               format_count((uint64_t)periods->most_rows).text);
    }
    printf("  retention drops: %s, with %s rows\n", format_count(periods->dropped).text,
           format_count(periods->dropped_rows).text);
    if (periods->null_rows) {
        printf("  besides: %s rows where it is NULL\n", format_count(periods->null_rows).text);
    }
}

static void print_pruning(const PruningRecord *pruning) {
    printf("\nThe query matches %s rows. It scans\n", format_count(pruning->matching_rows).text);
    printf("  without pruning: %s partitions, %s rows\n",
           format_count(pruning->partitions_without).text,
           format_count(pruning->rows_without).text);
    printf("  with pruning:    %s partition(s), %s rows\n",
           format_count(pruning->partitions_with).text, format_count(pruning->rows_with).text);
}

static bool is_same_key(const KeyRecord *a, const KeyRecord *b) {
    bool same = a->real_placement == b->real_placement && a->columns.count == b->columns.count;
    for (size_t i = 0; same && i < a->columns.count; i++) {
        same = strcmp(a->columns.items[i], b->columns.items[i]) == 0;
    }
    return same;
}

void print_table_findings(const TableRecord *table, const KeyRecord *keys, size_t key_count,
                          bool brief) {
    enum { MOST_PICTURES = 4 };
    progress_done();
    const KeyRecord *current = &table->current;
    printf("%s%s: %s rows on %zu nodes", span_shown(span_of(table->table), 40).text,
           current->estimated ? " (estimated)" : "", format_count(table->rows).text,
           current->node_rows.count);
    printf(table->has_partitions ? ", in %s partitions\n" : "\n",
           format_count(table->partitions.count).text);
    printf("\n%-21s %-6s %13s %11s %6s %7s %7s %6s %s\n", "key, best first", "type", "distinct",
           "NULLs", "empty", "off 10%", "skew", "idle", "verdict");
    for (size_t i = 0; i < key_count; i++) {
        print_key_row(&keys[i]);
    }
    for (size_t i = 0; !brief && i < key_count; i++) {
        if (i == 0 || key_count <= MOST_PICTURES || is_same_key(&keys[i], current)) {
            print_picture(&keys[i]);
        }
    }
    if (brief) {
        print_node_note("", &current->nodes);
    }
    if (table->has_subpartitions) {
        print_subpartitions(&table->subpartitions);
    }
    if (table->has_pruning) {
        print_pruning(&table->pruning);
    }
    printf("\n");
}

void print_tables_needing_keys(const InspectResult *result) {
    const TableRecord *tables = result->tables.items;
    printf(tables[0].needs_new_key ? "Tables that need a new key, worst first\n"
                                   : "No table needs a new key.\n");
    for (size_t i = 0; i < result->tables.count && tables[i].needs_new_key; i++) {
        const TableRecord *table = &tables[i];
        const KeyRecord *current = &table->current;
        printf("  %-28s %15s rows, %5.1f%% idle, by %s\n",
               span_shown(span_of(table->table), 28).text, format_count(table->rows).text,
               100 * current->idle_fraction, key_record_name(current, 28).text);
    }
    printf("\n");
}

void print_advice(const TableRecord *table, bool names_table) {
    for (size_t i = 0; i < table->advice.count; i++) {
        print_finding(&table->advice.items[i], "-- ", names_table ? table->table : NULL);
    }
}
