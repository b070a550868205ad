/* Turns the column names of an inspect command into the keys and columns of one table. */
#include "harness/advise/storage/inspection.h"

#include "datasets/sql/syntax.h"
#include "datasets/values/vocabulary.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* System columns that hold a row's node. No table can be distributed by one. */
static bool names_nodes(const char *column) {
    return span_matches_any(span_of(column),
                            "gp_segment_id|xc_node_id|_shard_num|spark_partition_id()");
}

static size_t find_node_column(const TableFile *file) {
    for (size_t column = 0; column < file->columns.count; column++) {
        if (names_nodes(file->columns.items[column])) {
            return column;
        }
    }
    return MISSING_COLUMN;
}

void columns_add_singles(Inspection *inspection, bool only_used) {
    TableSummary *summary = &inspection->summary;
    for (size_t column = 0; column < summary->names.count - inspection->has_empty_last_column;
         column++) {
        bool is_segment = names_nodes(summary->names.items[column]);
        if (column != inspection->scan.count_column && !inspection->is_left_out[column] &&
            !is_segment && (!only_used || summary->columns[column].is_used) &&
            !summary_single_key(summary, column)) {
            summary_add_key(summary, (KeyProfile){.columns = {column}, .column_count = 1});
        }
    }
}

/* The kind that most of its values have, or else text. */
static ValueKind kind_of(const ColumnType *type) {
    ValueKind found = KIND_TEXT;
    for (ValueKind kind = KIND_NUMBER; kind < KINDS; kind++) {
        uint64_t count = type->kinds[kind] + (kind == KIND_NUMBER ? type->numbers : 0);
        found = 2 * count > type->numbers + type->others ? kind : found;
    }
    return found;
}

/* Whether a frequent value is JSON, XML or an array. */
static bool holds_documents(const KeyProfile *key) {
    bool holds = false;
    for (size_t i = 0; i < TOP_VALUES; i++) {
        Text top = key->top[i].text;
        holds |=
            top.length && strchr("{[<", top.data[0]) && strchr("}]>", top.data[top.length - 1]);
    }
    return holds;
}

/* In lower case: at for updated_at and for updatedAt. */
static void last_word(const char *name, char word[16]) {
    size_t end = strlen(name);
    size_t start = end;
    while (start > 0 && end - start < 15 && isalpha((unsigned char)name[start - 1]) &&
           !(isupper((unsigned char)name[start]) && islower((unsigned char)name[start - 1]))) {
        start--;
    }
    for (size_t i = start; i <= end; i++) {
        word[i - start] = (char)tolower((unsigned char)name[i]);
    }
}

static ColumnRole role_of(const char *name, ValueKind kind, const ColumnType *type,
                          const KeyProfile *key) {
    enum { LONGEST_KEY = 100 };
    char word[16];
    last_word(name, word);
    if ((kind == KIND_TEXT && holds_documents(key)) ||
        (kind == KIND_NUMBER && type->has_fractions)) {
        return ROLE_UNFIT;
    }
    /* Only the name distinguishes a Unix time, or an amount in cents, from an id. */
    if (kind == KIND_MOMENT || kind == KIND_TIME || type->lengths.most > LONGEST_KEY ||
        word_list_contains("at on ts time date timestamp epoch ms created updated modified price "
                           "amount total cost balance cents quantity qty",
                           word)) {
        return ROLE_POOR;
    }
    return kind == KIND_UUID || word_list_contains("id no number pk sk uuid guid", word) ||
                   span_matches_any(span_of(word), "*key")
               ? ROLE_IDENTIFIER
               : ROLE_PLAIN;
}

void columns_describe(TableSummary *summary, const KeyProfile *key, const ColumnType *type,
                      StoredColumn stored, const char *type_name) {
    if (key->column_count == 1) {
        ColumnSummary *column = &summary->columns[key->columns[0]];
        column->kind = kind_of(type);
        column->role = role_of(summary->names.items[key->columns[0]], column->kind, type, key);
        column->has_zone = column->kind == KIND_MOMENT && (type->quirks & QUIRK_ZONE);
        column->stored = stored;
        column->type_name = type_name;
    }
}

static Status add_listed_key(Inspection *inspection, const TableFile *file, const char *list,
                             Error *error) {
    Strings names = csv_split(list);
    KeyProfile *key = summary_add_key(&inspection->summary, (KeyProfile){0});
    if (names.count == 0 || names.count > MAX_KEY_PARTS) {
        error_set(error, STATUS_BAD_INPUT, "a key takes 1 to %d columns", MAX_KEY_PARTS);
    }
    for (; key->column_count < names.count && error->status == STATUS_OK; key->column_count++) {
        size_t *column = &key->columns[key->column_count];
        if (table_file_find(file, names.items[key->column_count], column, error) == STATUS_OK) {
            inspection->summary.columns[*column].is_named = true;
        }
    }
    strings_free(&names);
    return error->status;
}

static size_t find_optional(const TableFile *file, const char *name, Error *error) {
    size_t column = MISSING_COLUMN;
    if (name && error->status == STATUS_OK) {
        table_file_find(file, name, &column, error);
    }
    return column;
}

static void find_used_columns(Inspection *inspection, const TableFile *file, Error *error) {
    Strings names = {0};
    for (size_t i = 0; i < inspection->request.used_by.count; i++) {
        csv_add_fields(&names, inspection->request.used_by.items[i]);
    }
    for (size_t i = 0; i < names.count; i++) {
        size_t column = find_optional(file, names.items[i],
                                      inspection->request.has_many_tables ? &(Error){0} : error);
        if (column != MISSING_COLUMN) {
            inspection->summary.columns[column].is_used = true;
        }
    }
    strings_free(&names);
}

static void find_predicates(Inspection *inspection, const TableFile *file, Error *error) {
    const Names *given = &inspection->request.predicates;
    ProfileScan *scan = &inspection->scan;
    Region *region = &inspection->region;
    Predicate *predicates = region_new(region, given->count * sizeof *predicates);
    scan->predicates = predicates;
    for (size_t i = 0; i < given->count; i++) {
        const char *equals = strchr(given->items[i], '=');
        const char *name =
            region_printf(region, "%.*s", (int)(equals - given->items[i]), given->items[i]);
        Span value = span_of(equals + 1);
        bool is_quoted =
            value.length >= 2 && value.data[0] == '\'' && value.data[value.length - 1] == '\'';
        value = is_quoted ? (Span){value.data + 1, value.length - 2} : value;
        Predicate predicate = {find_optional(file, name, error),
                               region_printf(region, "%.*s", (int)value.length, value.data)};
        if (scan_predicate_on(scan, predicate.column)) {
            error_set(error, STATUS_BAD_INPUT, "--where names %s twice; a row has one value there",
                      name);
        } else if (predicate.column == scan->period_column &&
                   !period_parse(span_of(predicate.value), &(int64_t){0})) {
            error_set(error, STATUS_BAD_INPUT,
                      "--where %s: give a whole number, or a date as 2024-03-01", given->items[i]);
        }
        predicates[scan->predicate_count++] = predicate;
    }
}

static void prepare_scan(Inspection *inspection, const TableFile *file) {
    const InspectRequest *request = &inspection->request;
    size_t count = file->columns.count;
    const Strings *given = request->column_names;
    const Strings *names = given && given->count == count ? given : &file->columns;
    strings_add_all(&inspection->summary.names, names);
    inspection->readings = region_new(&inspection->region, count * sizeof(KeyReading));
    inspection->is_settled = region_new(&inspection->region, count * sizeof(bool));
    inspection->is_left_out = region_new(&inspection->region, count * sizeof(bool));
    inspection->notation = file->options.notation;
    for (size_t column = 0; column < count; column++) {
        ColumnKind kind = table_file_kind(file, column);
        bool is_text = request->key_type == KEY_TYPE_TEXT ||
                       (request->key_type == KEY_TYPE_DETECT && kind == COLUMN_TEXT);
        inspection->readings[column] =
            (KeyReading){is_text ? KIND_TEXT : KIND_NUMBER, .only_plain = !is_text};
        inspection->is_left_out[column] = table_file_obstacle(file, column) != NULL;
    }
    inspection->summary.columns = memory_new(count, sizeof(ColumnSummary));
    inspection->types = region_new(&inspection->region, count * sizeof(ColumnType));
    inspection->scan = (ProfileScan){.layout = request_layout(request),
                                     .memory = request->memory,
                                     .readings = inspection->readings,
                                     .types = inspection->types};
}

Status columns_choose(Inspection *inspection, const TableFile *file, Error *error) {
    const InspectRequest *request = &inspection->request;
    if (file->columns.count == 0) {
        return error_set(error, STATUS_BAD_INPUT, "%s is empty", inspection->request.file_name);
    }
    prepare_scan(inspection, file);
    TableSummary *summary = &inspection->summary;
    ProfileScan *scan = &inspection->scan;
    scan->count_column = find_optional(file, request->flags.count_column, error);
    scan->node_column = find_optional(file, request->flags.node_column, error);
    if (!request->flags.node_column && !inspection->ignores_segments) {
        scan->node_column = find_node_column(file);
        summary->lists_placement_last = request->keys.count && scan->node_column != MISSING_COLUMN;
    }
    inspection->placing = profile_placing_open(
        &request->database.choice, request->key_type, summary->table, file,
        scan->node_column == MISSING_COLUMN ? NULL : file->columns.items[scan->node_column]);
    scan->placing = &inspection->placing;
    if (!request->has_many_tables) {
        stored_types_check_names(&request->database.choice, error);
    }
    scan->period_column = find_optional(file, request->period_column, error);
    find_used_columns(inspection, file, error);
    find_predicates(inspection, file, error);
    if (scan->node_column != MISSING_COLUMN) {
        summary_add_key(
            summary,
            (KeyProfile){.columns = {scan->node_column}, .column_count = 1, .is_placement = true});
    }
    for (size_t i = 0; i < request->keys.count && error->status == STATUS_OK; i++) {
        add_listed_key(inspection, file, request->keys.items[i], error);
    }
    inspection->has_empty_last_column = file->ends_with_delimiter;
    if (request->keys.count == 0) {
        columns_add_singles(inspection, false);
    }
    summary->asked_count = summary->keys.count;
    summary->present_is_assumed = scan->node_column == MISSING_COLUMN && request->keys.count == 0;
    summary->has_more_columns = scan->count_column != MISSING_COLUMN;
    if (inspection->summary.keys.count == 0) {
        error_set(error, STATUS_BAD_INPUT,
                  "%s has no column besides the count, or only nested ones",
                  inspection->request.file_name);
    }
    return error->status;
}
