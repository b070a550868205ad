/* Inspects one of the given tables, by its rows or its statistics. */
#include "harness/advise/schema/given_tables.h"

#include "kernels/base/messages.h"

/* Returns whether any was new. */
static bool add_keys(TableSummary *summary, const KeyList *keys) {
    size_t before = summary->keys.count;
    for (const KeyColumns *key = keys->items; key < keys->items + keys->count; key++) {
        if (!summary_find_key(summary, key->items, key->count)) {
            KeyProfile *added = summary_add_key(summary, (KeyProfile){.column_count = key->count});
            memcpy(added->columns, key->items, sizeof key->items);
        }
    }
    return summary->keys.count > before;
}

/* The keys as column positions, which stay valid if --columns renames the columns. */
static Names keys_as_options(Region *region, const KeyList *keys) {
    Names list = {0};
    for (const KeyColumns *key = keys->items; key < keys->items + keys->count; key++) {
        Text positions = {0};
        for (size_t part = 0; part < key->count; part++) {
            text_printf(&positions, "%s%zu", part ? "," : "", key->items[part] + 1);
        }
        LIST_ADD_IN(region, &list, region_text(region, &positions));
    }
    return list;
}

static void inspect_file(GivenTables *tables, size_t table, InspectRequest *request, Error *error) {
    GivenTable *given = &tables->items[table];
    request->file_name = source_name(given->path);
    request->copy = given->copy;
    request->column_names = given->is_renamed ? &tables->names.items[table].columns : NULL;
    if (tables->are_resolved) {
        request->keys = keys_as_options(&tables->region, &given->keys);
        request->file_options.header = given->has_header;
        request->file_options.no_header = !given->has_header;
    }
    TableSummary *summary = &given->inspection.summary;
    if (inspection_run(&given->inspection, request, error) == STATUS_OK) {
        size_t first = summary->keys.count;
        if (add_keys(summary, &given->joined)) {
            inspection_pass(&given->inspection, first, NULL, error);
        }
    }
}

static void inspect_statistics(GivenTable *given, const InspectRequest *request, Error *error) {
    TableSummary *summary = &given->inspection.summary;
    inspection_open_statistics(&given->inspection, request, given->statistics, error);
    add_keys(summary, &given->keys);
    for (size_t i = 0; i < summary->keys.count; i++) {
        for (size_t part = 0; part < summary->keys.items[i].column_count; part++) {
            summary->columns[summary->keys.items[i].columns[part]].is_named = true;
        }
    }
    size_t named = summary->keys.count;
    columns_add_singles(&given->inspection, false);
    add_keys(summary, &given->joined);
    inspection_estimate(&given->inspection, given->statistics);
    summary->asked_count = given->has_named_key ? named : summary->keys.count;
    summary->present_is_assumed = !named;
    if (!summary->keys.count) {
        column_statistics_need_values(given->statistics->columns.items, error);
    }
}

/* Represents storage without a key as an exported placement that is perfectly even. */
static void store_without_key(TableSummary *summary, bool is_replicated) {
    const KeyProfile *any = summary->keys.items;
    uint32_t nodes = any->layout.nodes;
    KeyProfile even = {.is_placement = true,
                       .layout = {nodes, nodes},
                       .rows = any->rows,
                       .bytes = any->bytes,
                       .distinct = nodes,
                       .is_exact = true,
                       .node_rows = memory_new(nodes, sizeof(uint64_t))};
    for (uint32_t node = 0; node < nodes; node++) {
        even.node_rows[node] = is_replicated ? even.rows : (even.rows + nodes - 1 - node) / nodes;
    }
    key_profile_judge(&even);
    summary_add_key(summary, even);
    memmove(summary->keys.items + 1, summary->keys.items, (summary->keys.count - 1) * sizeof even);
    summary->keys.items[0] = even;
    summary->asked_count++;
    summary->present_is_assumed = false;
}

/* Taking the first column for the key is Greenplum's default. It is not done where the export shows
 * other storage, or where the database has no default key. A file shows nothing, so by itself it
 * keeps the assumption, and its advice is conditional. */
static void drop_assumed_key(TableSummary *summary, const GivenTable *given) {
    const char *clause = given->statistics ? given->statistics->distributed_by : NULL;
    bool is_doubted =
        summary_dialect(summary)->has_no_default_key && (given->statistics || given->joined.count);
    if (summary->present_is_assumed && (clause || is_doubted)) {
        summary->partitioning = !clause                       ? PARTITIONING_UNKNOWN
                                : strcmp(clause, "NONE") == 0 ? PARTITIONING_NONE
                                                              : PARTITIONING_OTHER;
        store_without_key(summary, false);
    }
}

/* A column that is joined on may be a key even if it is a date or an amount, but not if it is a
 * float or a document. */
static void mark_joined_columns(TableSummary *summary, const KeyList *joined) {
    for (const KeyColumns *key = joined->items; key < joined->items + joined->count; key++) {
        for (size_t part = 0; part < key->count; part++) {
            ColumnSummary *column = &summary->columns[key->items[part]];
            column->is_used = true;
            column->is_named |= column->role < ROLE_UNFIT;
        }
        summary->asked_count = summary->keys.count;
    }
}

Status given_table_inspect(GivenTables *tables, size_t table, Error *error) {
    GivenTable *given = &tables->items[table];
    InspectRequest request = tables->request;
    request.table_name = given->name;
    if (given->statistics) {
        inspect_statistics(given, &request, error);
    } else {
        inspect_file(tables, table, &request, error);
    }
    if (error->status != STATUS_OK) {
        return error->status;
    }
    for (size_t i = 0; i < given->inspection.notes.count; i++) {
        warn_once("%s", given->inspection.notes.items[i]);
    }
    TableSummary *summary = &given->inspection.summary;
    if (given->storage_kind != STORE_BY_KEY && !summary->keys.items[0].is_placement) {
        store_without_key(summary, given->storage_kind == STORE_REPLICATED);
    }
    drop_assumed_key(summary, given);
    mark_joined_columns(summary, &given->joined);
    summary_rank(summary);
    return STATUS_OK;
}
