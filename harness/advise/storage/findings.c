#include "harness/advise/storage/findings.h"

#include "harness/advise/databases/sql.h"
#include "harness/advise/storage/partitioning.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

KeyRecord findings_of_key(const char *table, const Words *columns, const KeyProfile *key) {
    KeyRecord record = {
        .table = text_copy(table),
        .rows = key->rows,
        .distinct = key->distinct,
        .nulls = key->nulls,
        .top_value = text_copy(key->top[0].text.data),
        .top_rows = key->top[0].rows,
        .empty_nodes = key->evenness.empty_nodes,
        .nodes_off_mean = key->evenness.off_nodes,
        .skew_coefficient = key->evenness.skew_coefficient,
        .idle_fraction = key->evenness.idle_fraction,
        .uneven = key->evenness.is_uneven,
        .verdict = key->verdict,
        .key_type = text_copy(key->has_text ? "text" : "number"),
        .counts_are_exact = key->is_exact,
        .real_placement = key->is_placement,
        .partitions = key->layout.partitions,
        .nodes = nodes_record_of(&key->node_note, &key->node_names),
    };
    for (size_t part = 0; part < key->column_count; part++) {
        LIST_ADD(&record.columns, text_copy(columns->items[key->columns[part]]));
    }
    for (size_t i = 0; i < TOP_VALUES && key->top[i].rows; i++) {
        LIST_ADD(&record.top_values,
                 (TopValueRecord){text_copy(key->top[i].text.data), key->top[i].rows});
    }
    for (uint32_t node = 0; node < key->layout.nodes; node++) {
        LIST_ADD(&record.node_rows, key->node_rows[node]);
    }
    return record;
}

void findings_advise(TableRecord *table, const char *sql, const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    LIST_ADD(&table->advice, (Finding){.text = text_copy(text), .sql = text_copy(sql)});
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

static void advise_on_bad_storage(TableRecord *table, const Inspection *inspection,
                                  const char *now) {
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

static void advise_on_good_storage(TableRecord *table, const Inspection *inspection,
                                   const char *now) {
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

static void advise_on_key(TableRecord *table, const Inspection *inspection) {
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

TableRecord findings_of_table(const Inspection *inspection, KeyRecords *keys) {
    const KeyProfile *current = &inspection->keys[0];
    const KeyProfile *best = inspection_best(inspection);
    TableRecord table = {
        .table = text_copy(inspection->table),
        .rows = current->rows,
        .needs_new_key = !current->is_good,
        .current = findings_of_key(inspection->table, &inspection->columns, current),
        .current_is_assumed = !current->is_placement && inspection->request->keys.count == 0,
    };
    for (size_t i = 0; i < inspection->key_count; i++) {
        if (inspection->ranking[i] < inspection->asked_count) {
            LIST_ADD(keys, findings_of_key(inspection->table, &inspection->columns,
                                           &inspection->keys[inspection->ranking[i]]));
        }
    }
    if (best && best->is_good) {
        table.has_best = true;
        table.best = findings_of_key(inspection->table, &inspection->columns, best);
    }
    advise_on_key(&table, inspection);
    partitioning_describe(&table, inspection);
    return table;
}
