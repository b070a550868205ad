#include "harness/advise/schema/given_tables.h"

#include "datasets/values/vocabulary.h"

#include <stdlib.h>

static KeyColumns find_columns(const GivenTables *tables, size_t table, Span list, Error *error) {
    list = span_trimmed(list);
    size_t bracket = list.length > 2 && list.data[0] == '(' && list.data[list.length - 1] == ')';
    char *text = memory_printf("%.*s", (int)(list.length - 2 * bracket), list.data + bracket);
    KeyColumns key = {0};
    const TableStatistics *statistics = tables->items[table].statistics;
    if (statistics && !statistics->columns.count) {
        table_statistics_need_rows(statistics, error);
    }
    key.count =
        named_table_columns(&tables->names.items[table], text, key.items, MAX_KEY_PARTS, error);
    for (size_t part = 0; statistics && part < key.count; part++) {
        column_statistics_need_values(&statistics->columns.items[key.items[part]], error);
    }
    free(text);
    return key;
}

/* A table's name may have points in it too, so the longest that fits is taken. */
size_t given_tables_find_key(const GivenTables *tables, Span written, KeyColumns *key,
                             Error *error) {
    Error unknown = {0};
    for (size_t point = written.length; point-- > 0;) {
        Error attempt = {0};
        size_t table =
            written.data[point] == '.'
                ? named_tables_find(&tables->names, (Span){written.data, point}, &attempt)
                : tables->count;
        if (table < tables->count) {
            Span list = {written.data + point + 1, written.length - point - 1};
            *key = find_columns(tables, table, list, error);
            return error->status == STATUS_OK ? table : tables->count;
        }
        unknown = unknown.status == STATUS_OK ? attempt : unknown;
    }
    error_set(&unknown, STATUS_BAD_INPUT, "'%s' lacks its table: write TABLE.COLS",
              span_shown(written, 80).text);
    error_set(error, STATUS_BAD_INPUT, "%s", unknown.message);
    return tables->count;
}

/* Reads NAME=VALUE. Returns the value, or NULL after an error. */
static const char *find_assigned(const GivenTables *tables, const char *option, const char *text,
                                 size_t *table, Error *error) {
    const char *equals = strchr(text, '=');
    if (!equals) {
        error_set(error, STATUS_BAD_INPUT, "--%s takes TABLE=COLS, not '%s'", option, text);
        return NULL;
    }
    *table = named_tables_find(&tables->names, (Span){text, (size_t)(equals - text)}, error);
    return error->status == STATUS_OK ? equals + 1 : NULL;
}

static void rename_columns(GivenTables *tables, const char *text, Error *error) {
    size_t at = 0;
    const char *list = find_assigned(tables, "columns", text, &at, error);
    if (!list) {
        return;
    }
    Strings names = csv_split(list), *columns = &tables->names.items[at].columns;
    if (names.count > columns->count) {
        error_set(error, STATUS_BAD_INPUT, "--columns gives %zu names, and %s has %zu columns",
                  names.count, source_name(tables->items[at].path), columns->count);
    }
    for (size_t i = names.count; i < columns->count; i++) {
        strings_add(&names, span_of(columns->items[i]));
    }
    strings_free(columns);
    *columns = names;
    tables->items[at].is_renamed = true;
}

static void set_storage(GivenTables *tables, size_t at, const char *rule, Error *error) {
    GivenTable *table = &tables->items[at];
    StorageKind storage_kind = span_matches_any(span_of(rule), "replicated") ? STORE_REPLICATED
                               : span_matches_any(span_of(rule), "round-robin|row-id")
                                   ? STORE_WITHOUT_KEY
                                   : STORE_BY_KEY;
    KeyColumns key = storage_kind == STORE_BY_KEY ? find_columns(tables, at, span_of(rule), error)
                                                  : (KeyColumns){0};
    if (table->is_storage_known) {
        error_set(error, STATUS_BAD_INPUT, "--stored-by names %s twice", table->name);
    }
    if (error->status == STATUS_OK) {
        table->storage_kind = storage_kind;
        table->is_storage_known = true;
        if (key.count) {
            key_list_add(&tables->region, &table->keys, key);
        }
    }
}

/* Without a table's name, a key is of every table that has its columns. */
static void add_named_key(GivenTables *tables, const char *text, Error *error) {
    KeyColumns key = {0};
    Error qualified = {0}, last = {0};
    size_t only = given_tables_find_key(tables, span_of(text), &key, &qualified);
    bool fits = false;
    for (size_t at = 0; at < tables->count; at++) {
        last = (Error){0};
        key = only < tables->count ? key : find_columns(tables, at, span_of(text), &last);
        if (only < tables->count ? at == only : last.status == STATUS_OK) {
            key_list_add(&tables->region, &tables->items[at].keys, key);
            tables->items[at].has_named_key = fits = true;
        }
    }
    if (!fits && (strchr(text, '.') || tables->count == 1)) {
        error_set(error, STATUS_BAD_INPUT, "%s", (strchr(text, '.') ? &qualified : &last)->message);
    } else if (!fits) {
        error_set(error, STATUS_BAD_INPUT, "--key %s: no table in %s has such a key", text,
                  tables->names.source);
    }
}

Status given_tables_resolve_keys(GivenTables *tables, Error *error) {
    const InspectRequest *request = &tables->request;
    for (size_t i = 0; i < request->columns.count; i++) {
        rename_columns(tables, request->columns.items[i], error);
    }
    for (size_t i = 0; i < request->stored_by.count; i++) {
        size_t at = 0;
        const char *rule =
            find_assigned(tables, "stored-by", request->stored_by.items[i], &at, error);
        if (rule) {
            set_storage(tables, at, rule, error);
        }
    }
    /* A key on an expression names no column, and leaves the storage unknown. */
    for (size_t at = 0; at < tables->count; at++) {
        const GivenTable *table = &tables->items[at];
        if (table->statistics && table->statistics->stored_by && !table->is_storage_known) {
            set_storage(tables, at, table->statistics->stored_by, &(Error){0});
        }
    }
    for (size_t i = 0; i < request->keys.count && error->status == STATUS_OK; i++) {
        add_named_key(tables, request->keys.items[i], error);
    }
    return error->status;
}
