#include "harness/advise/findings.h"

#include "harness/advise/partitioning.h"
#include "harness/advise/sql.h"
#include "harness/results/json.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static json_t *value_of(const TopValue *top) {
    return top->text.data ? json_text(top->text.data) : json_null();
}

json_t *findings_of_key(const char *table, const Words *columns, const KeyProfile *key) {
    json_t *record = json_pack("{so s[] s[] s[]}", "table", json_text(table), "columns",
                               "top_values", "node_rows");
    for (size_t part = 0; part < key->column_count; part++) {
        json_array_append_new(json_object_get(record, "columns"),
                              json_text(columns->items[key->columns[part]]));
    }
    for (size_t i = 0; i < TOP_VALUES && key->top[i].rows; i++) {
        json_array_append_new(json_object_get(record, "top_values"),
                              json_pack("{so sI}", "value", value_of(&key->top[i]), "rows",
                                        (json_int_t)key->top[i].rows));
    }
    for (uint32_t node = 0; node < key->layout.nodes; node++) {
        json_array_append_new(json_object_get(record, "node_rows"),
                              json_integer((json_int_t)key->node_rows[node]));
    }
    json_object_update_new(
        record, json_pack("{sI sI sI so sI}", "rows", (json_int_t)key->rows, "distinct",
                          (json_int_t)key->distinct, "nulls", (json_int_t)key->nulls, "top_value",
                          value_of(&key->top[0]), "top_rows", (json_int_t)key->top[0].rows));
    const Evenness *evenness = &key->evenness;
    json_object_update_new(
        record, json_pack("{si si sf sf ss sb}", "empty_nodes", (int)evenness->empty_nodes,
                          "nodes_off_mean", (int)evenness->off_nodes, "skew_coefficient",
                          evenness->skew_coefficient, "idle_fraction", evenness->idle_fraction,
                          "verdict", verdict_names[key->verdict], "uneven", evenness->is_uneven));
    json_object_update_new(record,
                           json_pack("{ss sb sb si}", "key_type", key->has_text ? "text" : "number",
                                     "counts_are_exact", key->is_exact, "real_placement",
                                     key->is_placement, "partitions", (int)key->layout.partitions));
    return record;
}

void findings_advise(json_t *table, const char *sql, const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    json_t *advice = json_pack("{so}", "text", json_text(text));
    if (sql) {
        set_text(advice, "sql", sql);
    }
    json_array_append_new(member_or_new(table, "advice", json_array), advice);
}

static Text column_list(const Inspection *inspection, const KeyProfile *key) {
    Text list = {0};
    for (size_t part = 0; part < key->column_count; part++) {
        text_printf(&list, "%s", part ? ", " : "");
        sql_add_name(&list, inspection->columns.items[key->columns[part]]);
    }
    return list;
}

/* Without a key, rows are dealt at random. */
static Text alter_statement(const Inspection *inspection, const KeyProfile *key) {
    Text sql = {0};
    text_printf(&sql, "ALTER TABLE ");
    sql_add_table(&sql, inspection->table, true);
    Text list = key ? column_list(inspection, key) : (Text){0};
    text_printf(&sql, key ? " SET DISTRIBUTED BY (%s);" : " SET DISTRIBUTED RANDOMLY;", list.data);
    free(list.data);
    return sql;
}

static void advise_on_bad_storage(json_t *table, const Inspection *inspection, const char *now) {
    const KeyProfile *best = inspection_best(inspection);
    if (!best || (!best->is_good && inspection->scan.count_column != NO_COLUMN)) {
        findings_advise(table, NULL,
                        "%s is skewed. Export its other columns too, to find a better key.", now);
        return;
    }
    Text list = column_list(inspection, best);
    Text sql = alter_statement(inspection, best->is_good ? best : NULL);
    if (best->is_good) {
        findings_advise(table, sql.data,
                        "%s is skewed. By (%s) the nodes are %.1f%% idle, not %.1f%%:", now,
                        list.data, 100 * best->evenness.idle_fraction,
                        100 * inspection->keys[0].evenness.idle_fraction);
    } else {
        findings_advise(table, sql.data,
                        "%s is skewed, and no column or combination in this file is even. Without "
                        "a key, storage is even but every join moves rows:",
                        now);
    }
    free(sql.data);
    free(list.data);
}

static void advise_on_good_storage(json_t *table, const Inspection *inspection, const char *now) {
    const KeyProfile *current = &inspection->keys[0];
    const KeyProfile *best = inspection_best(inspection);
    bool is_known = current->is_placement || inspection->request->keys.count == 1;
    bool is_by_chance =
        current->evenness.off_nodes > 0 && current->layout.partitions % current->layout.nodes == 0;
    const char *how = is_by_chance ? "as even as chance allows for so few rows" : "even";
    if (is_known || !best || !best->is_good) {
        findings_advise(table, NULL, "%s is %s: no change needed%s.", now, how,
                        current->layout.partitions % current->layout.nodes ? " to the key" : "");
        return;
    }
    Text list = column_list(inspection, best);
    Text sql = alter_statement(inspection, best);
    if (inspection_is_used(inspection, best) && !inspection_is_used(inspection, current)) {
        findings_advise(table, sql.data,
                        "(%s) is even, and joins or predicates use it:", list.data);
    } else {
        findings_advise(table, sql.data,
                        "%s is %s: no change needed if the table is stored so. If it is not:", now,
                        how);
    }
    free(sql.data);
    free(list.data);
}

static void advise_on_key(json_t *table, const Inspection *inspection) {
    const KeyProfile *current = &inspection->keys[0];
    if (current->rows == 0) {
        findings_advise(table, NULL, "The table has no rows: no change needed.");
        return;
    }
    Text list = column_list(inspection, current);
    Text now = {0};
    text_printf(&now, current->is_placement ? "The real placement" : "Storage by (%s)", list.data);
    (current->is_good ? advise_on_good_storage : advise_on_bad_storage)(table, inspection,
                                                                        now.data);
    free(now.data);
    free(list.data);
}

json_t *findings_of_table(const Inspection *inspection) {
    const KeyProfile *current = &inspection->keys[0];
    const KeyProfile *best = inspection_best(inspection);
    json_t *table =
        json_pack("{so sI sb so s[]}", "table", json_text(inspection->table), "rows",
                  (json_int_t)current->rows, "needs_new_key", !current->is_good, "current",
                  findings_of_key(inspection->table, &inspection->columns, current), "keys");
    json_object_set_new(
        table, "current_is_assumed",
        json_boolean(!current->is_placement && inspection->request->keys.count == 0));
    for (size_t i = 0; i < inspection->key_count; i++) {
        if (inspection->ranking[i] < inspection->asked_count) {
            json_array_append_new(json_object_get(table, "keys"),
                                  findings_of_key(inspection->table, &inspection->columns,
                                                  &inspection->keys[inspection->ranking[i]]));
        }
    }
    if (best && best->is_good) {
        json_object_set_new(table, "best",
                            findings_of_key(inspection->table, &inspection->columns, best));
    }
    advise_on_key(table, inspection);
    partitioning_describe(table, inspection);
    return table;
}
