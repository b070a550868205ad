/* Turns the summary of a table into records: figures for each key, and advice for the table. */
#include "harness/advise/storage/summary.h"

KeyRecord key_record_of(const char *table, const Strings *columns, const KeyProfile *key) {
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
        .uneven_bytes = key->has_uneven_bytes,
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
        if (key->node_bytes) {
            LIST_ADD(&record.node_bytes, key->node_bytes[node]);
        }
    }
    return record;
}

KeyRecord key_record_in_summary(const TableSummary *summary, const KeyProfile *key) {
    KeyRecord record = key_record_of(summary->table, &summary->names, key);
    record.estimated = summary->is_estimate;
    return record;
}

TableRecord table_record_of(const TableSummary *summary, KeyRecords *keys) {
    TableRecord table = {.table = text_copy(summary->table),
                         .rows = summary->keys.items[0].rows,
                         .current = key_record_in_summary(summary, summary->keys.items),
                         .current_is_assumed = summary->present_is_assumed};
    for (size_t i = 0; i < summary->keys.count; i++) {
        if (summary->ranking[i] < summary->asked_count) {
            LIST_ADD(keys,
                     key_record_in_summary(summary, &summary->keys.items[summary->ranking[i]]));
        }
    }
    return table;
}
