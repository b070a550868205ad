/* DuckDB reads Parquet itself. We list the files, and give folders' names their columns, so that a
 * folder means the same as in every other command. */
#include "datasets/read/table_file.h"
#include "datasets/sql/tables/tables.h"

#include <strings.h>
#include <sys/stat.h>

/* Exporters leave some parts empty. */
static bool has_bytes(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size > 0;
}

static const char *list_files(Region *region, const Names *files) {
    Text sql = {0};
    duck_add_paths(&sql, files);
    return region_text(region, &sql);
}

static const char *read_files(Region *region, const Names *files) {
    return region_printf(region,
                         "read_parquet(%s, hive_partitioning = false, union_by_name = true)",
                         list_files(region, files));
}

/* The value of one folder column for each file, as SQL that picks the row's. */
static const char *folder_values(Region *region, const SqlTable *table, const Parts *parts,
                                 const char *name, Typing *typing) {
    Text list = {0};
    for (size_t part = 0; part < parts->paths.count; part++) {
        if (!has_bytes(parts->paths.items[part])) {
            continue;
        }
        Strings names = {0}, values = {0};
        parts_folder_columns(parts, part, &names, &values);
        const char *text = "";
        for (size_t i = 0; i < names.count; i++) {
            text = strcasecmp(names.items[i], name) == 0 ? values.items[i] : text;
        }
        Value value = column_places_folder_value(&table->options, true, span_of(text));
        typing_observe(typing, &value, &(Text){0});
        text_printf(&list, "%s%s", list.length ? ", " : "",
                    value.is_null ? "NULL" : sql_string(region, text));
        strings_free(&names);
        strings_free(&values);
    }
    return region_printf(region, "[%s][file_index::BIGINT + 1]::VARCHAR",
                         region_text(region, &list));
}

static void add_folder_columns(Session *session, const SqlRequest *request, const Parts *parts,
                               const Names *own, SqlTable *table) {
    Region *region = &session->region;
    Strings names = {0}, values = {0};
    parts_folder_columns(parts, parts_largest(parts, SIZE_MAX), &names, &values);
    for (size_t i = 0; i < names.count; i++) {
        if (names_have(own, names.items[i])) {
            continue;
        }
        if (names_have(own, "file_index")) { /* it would hide DuckDB's own */
            session_refuse(session, "a column named file_index beside columns from folders' names");
        }
        Typing *typing = region_new(region, sizeof *typing);
        const char *name = region_printf(region, "%s", names.items[i]);
        SqlColumn column = {name, table_column_in_file(region, name, table->stored.count),
                            folder_values(region, table, parts, name, typing), .typing = typing};
        typing_choose(session, table->source, &column, table->options.notation, request->key_type);
        LIST_ADD_IN(region, &table->stored, column);
    }
    strings_free(&names);
    strings_free(&values);
}

static void rename_columns(Session *session, SqlTable *table) {
    Strings names = {0};
    if (csv_add_fields(&names, table->request->columns) > table->stored.count) {
        session_fail(session, "%s has %zu columns, and --columns names more", table->request->name,
                     table->stored.count);
    }
    for (size_t i = 0; i < names.count && i < table->stored.count; i++) {
        table->stored.items[i].name = region_printf(&session->region, "%s", names.items[i]);
    }
    strings_free(&names);
}

static void survey_schemas(Session *session, SqlTable *table) {
    Region *region = &session->region;
    InexactColumns *inexact = &table->inexact;
    if (!session_failed(session)) {
        inexact_columns_find(inexact, session->duck, &table->files, &session->error);
    }
    region_keep_strings(region, &inexact->columns);
    region_keep_strings(region, &inexact->reasons);
    table->has_mixed_types =
        table->files.count > 1 &&
        session_text(session, region_printf(region,
                                            "SELECT min(name) FROM parquet_schema(%s) GROUP BY "
                                            "lower(name) HAVING count(DISTINCT duckdb_type) > 1",
                                            list_files(region, &table->files)));
}

void parquet_table_open(Session *session, const SqlRequest *request, const Parts *parts,
                        SqlTable *table) {
    Region *region = &session->region;
    for (size_t part = 0; part < parts->paths.count; part++) {
        /* If all are empty, DuckDB says what is wrong with the last. */
        if (has_bytes(parts->paths.items[part]) ||
            (!table->files.count && part + 1 == parts->paths.count)) {
            LIST_ADD_IN(region, &table->files,
                        region_printf(region, "%s", parts->paths.items[part]));
        }
    }
    table->source = read_files(region, &table->files);
    Headings headings = session_describe(session, region_printf(region, "FROM %s", table->source));
    Names own = {0};
    for (size_t i = 0; i < headings.count; i++) {
        const char *name = headings.items[i].name, *value = sql_name(region, name);
        bool is_binary = strcmp(headings.items[i].type, "BLOB") == 0;
        LIST_ADD_IN(region, &own, name);
        LIST_ADD_IN(region, &table->stored,
                    (SqlColumn){name, table_column_in_file(region, name, i),
                                region_printf(region,
                                              is_binary ? PARQUET_BINARY_TEXT "(%s)"
                                                        : "CAST(%s AS VARCHAR)",
                                              value),
                                .value = value});
    }
    add_folder_columns(session, request, parts, &own, table);
    survey_schemas(session, table);
    rename_columns(session, table);
}

/* DuckDB gives all parts one type, which for integers beside doubles is DOUBLE. A value must keep
 * its digits in that, and its meaning: true is not 1, and a local time has no zone. */
static void check_part(Session *session, const char *file, const char *column,
                       const char *common_type) {
    Region *region = &session->region;
    const char *source = read_files(region, &(Names){&file, .count = 1});
    Headings headings = session_describe(session, region_printf(region, "FROM %s", source));
    for (size_t i = 0; i < headings.count; i++) {
        const char *type = headings.items[i].type;
        if (strcasecmp(sql_name(region, headings.items[i].name), column) != 0 ||
            strcmp(type, common_type) == 0) {
            continue;
        }
        const char *changed = session_text(
            session,
            region_printf(
                region,
                "SELECT CAST(%1$s AS VARCHAR) FROM %2$s WHERE TRY_CAST(TRY_CAST(%1$s AS "
                "%3$s) AS %4$s) IS DISTINCT FROM %1$s OR TRY_CAST(%1$s::VARCHAR AS %3$s) IS "
                "DISTINCT FROM TRY_CAST(%1$s AS %3$s) OR (%5$s AND %1$s IS NOT NULL) LIMIT 1",
                column, source, common_type, type,
                !strstr(type, "ZONE") != !strstr(common_type, "ZONE") ? "true" : "false"));
        if (changed) {
            error_set(&session->error, STATUS_BAD_INPUT,
                      "%s: column %s is %s here, but %s over all parts, which cannot hold its "
                      "value %s; export every part with one type",
                      file, span_shown(span_of(headings.items[i].name), 60).text, type, common_type,
                      span_shown(span_of(changed), 60).text);
        }
    }
}

void parquet_table_check_column(Session *session, const SqlTable *table, size_t place) {
    const SqlColumn *column = &table->stored.items[place];
    for (size_t i = 0; i < table->inexact.columns.count; i++) {
        const char *name = table->inexact.columns.items[i];
        if (strcasecmp(sql_name(&session->region, name), column->value) == 0) {
            error_set(&session->error, STATUS_BAD_INPUT, "%s: column %s %s; " INEXACT_REMEDY,
                      table->path, span_shown(span_of(name), 60).text,
                      table->inexact.reasons.items[i]);
        }
    }
    for (size_t i = 0; table->has_mixed_types && i < table->files.count; i++) {
        check_part(session, table->files.items[i], column->value, table->columns.items[place].type);
    }
}
