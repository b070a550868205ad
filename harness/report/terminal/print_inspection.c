#include "harness/report/terminal/print_inspection.h"

#include "harness/cli/messages.h"
#include "harness/report/terminal/chart.h"
#include "harness/report/terminal/format.h"
#include "harness/results/json.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "kernels/base/text.h"

#include <stdio.h>
#include <stdlib.h>

static Shown key_name(const json_t *key, size_t width) {
    Text name = {0};
    const json_t *columns = json_object_get(key, "columns");
    for (size_t i = 0; i < json_array_size(columns); i++) {
        text_printf(&name, "%s%s", i ? "," : "", json_string_value(json_array_get(columns, i)));
    }
    Shown shown = span_shown(flag_at(key, "real_placement") ? span_of("(real placement)")
                                                            : (Span){name.data, name.length},
                             width);
    free(name.data);
    return shown;
}

static void print_key_row(const json_t *key) {
    bool is_suitable = text_at_is(key, "verdict", "suitable");
    printf("%-21s %-6s %1s%13s %11s %6s %7s %7.1f %5.1f%% %s%s\n", key_name(key, 21).text,
           text_at(key, "key_type"), flag_at(key, "counts_are_exact") ? "" : "~",
           format_count(count_at(key, "distinct")).text, format_count(count_at(key, "nulls")).text,
           format_count(count_at(key, "empty_nodes")).text,
           format_count(count_at(key, "nodes_off_mean")).text, number_at(key, "skew_coefficient"),
           100 * number_at(key, "idle_fraction"), text_at(key, "verdict"),
           is_suitable && flag_at(key, "uneven") ? ", lumpy" : "");
}

static void print_top_values(const json_t *key) {
    const json_t *values = json_object_get(key, "top_values");
    Text line = {0};
    text_printf(&line, count_at(key, "top_rows") == 1 ? "No value repeats." : "Top values:");
    for (size_t i = 0; count_at(key, "top_rows") > 1 && i < json_array_size(values); i++) {
        const json_t *top = json_array_get(values, i);
        text_printf(&line, json_is_null(json_object_get(top, "value")) ? "%s NULL" : "%s '%s'",
                    i ? "," : "", span_shown(span_of(text_at(top, "value")), 30).text);
        text_printf(&line, " x %s", format_count(count_at(top, "rows")).text);
    }
    print_wrapped("  ", line.data);
    free(line.data);
}

static void print_picture(const json_t *key) {
    const json_t *node_rows = json_object_get(key, "node_rows");
    size_t nodes = json_array_size(node_rows);
    uint64_t *rows = memory_new(nodes, sizeof *rows);
    for (size_t node = 0; node < nodes; node++) {
        rows[node] = (uint64_t)json_integer_value(json_array_get(node_rows, node));
    }
    printf("\nRows per node by %s\n", key_name(key, 80).text);
    chart_print_nodes(rows, nodes);
    free(rows);
    if (!flag_at(key, "real_placement") && count_at(key, "rows") > 1) {
        print_top_values(key);
        uint64_t partitions = max_u64(count_at(key, "partitions"), 1);
        printf("  A suitable key has at least %s values, none with over %s rows.\n",
               format_count(partitions).text,
               format_count(count_at(key, "rows") / partitions).text);
    }
}

static void print_subpartitions(const json_t *periods) {
    if (!periods) {
        return;
    }
    printf("\nSecond-level partitions by %s\n",
           span_shown(span_of(text_at(periods, "column")), 60).text);
    if (count_at(periods, "kept")) {
        printf("  kept: %s, from %s to %s, with %s rows\n",
               format_count(count_at(periods, "kept")).text, text_at(periods, "oldest_kept"),
               text_at(periods, "newest"), format_count(count_at(periods, "kept_rows")).text);
        printf("  rows in each: least %s, median %s, most %s\n",
               format_count(count_at(periods, "least_rows")).text,
               format_count(count_at(periods, "median_rows")).text,
               format_count(count_at(periods, "most_rows")).text);
    }
    printf("  retention drops: %s, with %s rows\n", format_count(count_at(periods, "dropped")).text,
           format_count(count_at(periods, "dropped_rows")).text);
    if (count_at(periods, "null_rows")) {
        printf("  besides: %s rows where it is NULL\n",
               format_count(count_at(periods, "null_rows")).text);
    }
}

static void print_pruning(const json_t *pruning) {
    if (!pruning) {
        return;
    }
    printf("\nThe query matches %s rows. It scans\n",
           format_count(count_at(pruning, "matching_rows")).text);
    printf("  without pruning: %s partitions, %s rows\n",
           format_count(count_at(pruning, "partitions_without")).text,
           format_count(count_at(pruning, "rows_without")).text);
    printf("  with pruning:    %s partition(s), %s rows\n",
           format_count(count_at(pruning, "partitions_with")).text,
           format_count(count_at(pruning, "rows_with")).text);
}

void print_table_findings(const json_t *table, bool brief) {
    enum { MOST_PICTURES = 4 };
    progress_done();
    const json_t *keys = json_object_get(table, "keys");
    const json_t *current = json_object_get(table, "current");
    printf("%s: %s rows on %zu nodes", span_shown(span_of(text_at(table, "table")), 40).text,
           format_count(count_at(table, "rows")).text,
           json_array_size(json_object_get(current, "node_rows")));
    printf(json_object_get(table, "partitions") ? ", in %s partitions\n" : "\n",
           format_count(count_at(json_object_get(table, "partitions"), "count")).text);
    printf("\n%-21s %-6s %14s %11s %6s %7s %7s %6s %s\n", "key, best first", "type", "distinct",
           "NULLs", "empty", "off 10%", "skew", "idle", "verdict");
    for (size_t i = 0; i < json_array_size(keys); i++) {
        print_key_row(json_array_get(keys, i));
    }
    for (size_t i = 0; !brief && i < json_array_size(keys); i++) {
        if (i == 0 || json_array_size(keys) <= MOST_PICTURES ||
            json_equal(json_array_get(keys, i), current)) {
            print_picture(json_array_get(keys, i));
        }
    }
    print_subpartitions(json_object_get(table, "subpartitions"));
    print_pruning(json_object_get(table, "pruning"));
    printf("\n");
}

void print_tables_needing_keys(const json_t *tables) {
    printf(flag_at(json_array_get(tables, 0), "needs_new_key")
               ? "Tables that need a new key, worst first\n"
               : "No table needs a new key.\n");
    for (size_t i = 0; flag_at(json_array_get(tables, i), "needs_new_key"); i++) {
        const json_t *table = json_array_get(tables, i);
        const json_t *current = json_object_get(table, "current");
        printf("  %-28s %15s rows, %5.1f%% idle, by %s\n",
               span_shown(span_of(text_at(table, "table")), 28).text,
               format_count(count_at(table, "rows")).text,
               100 * number_at(current, "idle_fraction"), key_name(current, 28).text);
    }
    printf("\n");
}

void print_advice(const json_t *table, bool names_table) {
    const json_t *list = json_object_get(table, "advice");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *advice = json_array_get(list, i);
        char *text = memory_printf(
            "%s%s%s", names_table ? span_shown(span_of(text_at(table, "table")), 60).text : "",
            names_table ? ": " : "", text_at(advice, "text"));
        print_wrapped("-- ", text);
        free(text);
        if (json_object_get(advice, "sql")) {
            printf("%s\n", text_at(advice, "sql"));
        }
    }
}
