/* DuckDB reads Parquet itself. We list the files, and give folders' names their columns, so that a
 * folder means the same as in every other command. */
#include "datasets/sql/tables/tables.h"

#include <strings.h>
#include <sys/stat.h>

static uint64_t size_of(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) ? (uint64_t)facts.st_size : 0;
}

/* The value of one folder column for each file, as SQL that picks the row's. */
static const char *folder_column(Session *session, const Parts *parts, const char *name) {
    Region *region = &session->region;
    Typing typing = {0};
    Text list = {0};
    for (size_t part = 0; part < parts->paths.count; part++) {
        if (!size_of(parts->paths.items[part])) {
            continue;
        }
        Strings names = {0}, values = {0};
        parts_folder_columns(parts, part, &names, &values);
        const char *text = "";
        for (size_t i = 0; i < names.count; i++) {
            text = strcasecmp(names.items[i], name) == 0 ? values.items[i] : text;
        }
        text = strcmp(text, "NULL") == 0 ? "" : text; /* as DuckDB writes it */
        Value value = value_of_text(span_of(text));
        value.is_null = !*text;
        typing_observe(&typing, &value);
        typing_measure(&typing, value.text);
        text_printf(&list, "%s%s", list.length ? ", " : "",
                    *text ? sql_string(region, text) : "NULL");
        strings_free(&names);
        strings_free(&values);
    }
    const char *lacks = NULL;
    KeyReading reading = typing_reading(&typing, (Notation){0}, KEY_TYPE_DETECT, &lacks);
    reading.kind = typing_keeps_spelling(&typing, &reading) ? reading.kind : KIND_TEXT;
    return typing_cast(
        region, &typing, &reading,
        region_printf(region, "[%s][file_index::BIGINT + 1]", region_text(region, &list)));
}

/* Exporters leave some parts empty. */
static const char *read_files(Region *region, const Parts *parts) {
    Text sql = {0};
    for (size_t part = 0; part < parts->paths.count; part++) {
        if (size_of(parts->paths.items[part])) {
            text_printf(&sql, "%s", sql.length ? ", " : "FROM read_parquet([");
            duck_add_path(&sql, parts->paths.items[part]);
        }
    }
    if (!sql.length) { /* DuckDB then says what is wrong with it */
        text_printf(&sql, "FROM read_parquet([");
        duck_add_path(&sql, parts->paths.items[0]);
    }
    text_printf(&sql, "], hive_partitioning = false, union_by_name = true)");
    return region_text(region, &sql);
}

const char *parquet_table_select(Session *session, const Parts *parts) {
    Region *region = &session->region;
    const char *from = read_files(region, parts);
    Headings headings = session_describe(session, from);
    Names own = {0};
    for (size_t i = 0; i < headings.count; i++) {
        LIST_ADD_IN(region, &own, headings.items[i].name);
    }
    Strings names = {0}, values = {0};
    parts_folder_columns(parts, parts_largest(parts, SIZE_MAX), &names, &values);
    Text sql = {0};
    text_printf(&sql, "SELECT *");
    for (size_t i = 0; i < names.count; i++) {
        if (names_have(&own, names.items[i])) {
            continue;
        }
        if (names_have(&own, "file_index")) { /* it would hide DuckDB's own */
            session_refuse(session, "a column named file_index beside columns from folders' names");
        }
        text_printf(&sql, ", %s AS %s", folder_column(session, parts, names.items[i]),
                    sql_name(region, names.items[i]));
    }
    text_printf(&sql, " %s", from);
    strings_free(&names);
    strings_free(&values);
    return region_text(region, &sql);
}
