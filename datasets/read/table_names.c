/* Finds the table that a user means, among several. */
#include "datasets/read/table_file.h"

#include "datasets/read/text/dialect.h"

#include <stdlib.h>
#include <strings.h>

static char *without_quotes(Span written) {
    Text bare = {0};
    text_add(&bare, "", 0);
    bool is_inside = false;
    for (size_t at = 0; at < written.length; at++) {
        bool is_quote = written.data[at] == '"';
        bool is_doubled =
            is_quote && is_inside && at + 1 < written.length && written.data[at + 1] == '"';
        text_add(&bare, written.data + at, !is_quote || is_doubled);
        is_inside ^= is_quote && !is_doubled;
        at += is_doubled;
    }
    return bare.data;
}

static bool is_called(const NamedTable *table, const char *name,
                      int (*compare)(const char *, const char *, size_t)) {
    size_t length = strlen(table->schema);
    bool has_schema = length && compare(name, table->schema, length) == 0 && name[length] == '.';
    size_t whole = strlen(table->name) + 1;
    return compare(name, table->name, whole) == 0 ||
           (has_schema && compare(name + length + 1, table->name, whole) == 0);
}

/* 0 if it does not fit at all. */
static int fit_of(const NamedTable *table, const char *name) {
    if (!is_called(table, name, strncasecmp)) {
        return 0;
    }
    return 1 + 2 * is_called(table, name, strncmp) + (strcmp(table->schema, "public") == 0);
}

size_t named_tables_find(const NamedTables *tables, Span written, Error *error) {
    char *name = without_quotes(span_trimmed(written));
    size_t found = tables->count, rivals = 0;
    int best = 0;
    for (size_t i = 0; i < tables->count; i++) {
        int fit = fit_of(&tables->items[i], name);
        rivals = fit > best ? 1 : rivals + (fit && fit == best);
        found = fit > best ? i : found;
        best = fit > best ? fit : best;
    }
    free(name);
    if (rivals == 0) {
        error_set(error, STATUS_BAD_INPUT, "there is no table '%s' in %s",
                  span_shown(written, 80).text, tables->source);
    } else if (rivals > 1) {
        error_set(error, STATUS_BAD_INPUT, "there are %zu tables '%s' in %s%s", rivals,
                  span_shown(written, 80).text, tables->source,
                  *tables->items[found].schema ? "; write SCHEMA.TABLE" : "");
    }
    return rivals == 1 ? found : tables->count;
}

size_t named_table_column(const NamedTable *table, const char *written) {
    const Strings *columns = &table->columns;
    for (size_t i = 0; i < columns->count; i++) {
        if (strcmp(columns->items[i], written) == 0) {
            return i;
        }
    }
    size_t found = dialect_find_name(columns, written);
    size_t position = dialect_position(written);
    return found == columns->count && position && position <= columns->count ? position - 1 : found;
}

void named_table_refuse_column(const NamedTable *table, const char *written, Error *error) {
    Text known = {0};
    text_add_joined(&known, &table->columns, ", ");
    error_set(error, STATUS_BAD_INPUT, "%s has no column '%s'; it has: %s",
              span_shown(span_of(table->name), 80).text, span_shown(span_of(written), 80).text,
              span_shown((Span){known.data, known.length}, 400).text);
    free(known.data);
}

size_t named_table_columns(const NamedTable *table, const char *list, size_t *columns, size_t most,
                           Error *error) {
    Strings names = csv_split(list);
    if (names.count == 0 || names.count > most) {
        error_set(error, STATUS_BAD_INPUT, "a key takes 1 to %zu columns", most);
    }
    size_t count = 0;
    for (; count < names.count && error->status == STATUS_OK; count++) {
        columns[count] = named_table_column(table, names.items[count]);
        if (columns[count] == table->columns.count) {
            named_table_refuse_column(table, names.items[count], error);
        }
    }
    strings_free(&names);
    return error->status == STATUS_OK ? count : 0;
}
