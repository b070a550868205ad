#include "datasets/sql/tables/tables.h"

#include "datasets/read/parquet/parquet.h"

#include <strings.h>

static void refuse_table(Session *session, const char *name) {
    session_fail(session,
                 "it reads the table %s, which needs --table NAME=PATH; a query reaches "
                 "only the tables that are named so",
                 span_shown(span_of(name), 100).text);
}

const SqlTable *tables_find(Session *session, const SqlTables *tables, const char *name) {
    for (size_t i = 0; i < tables->count; i++) {
        if (strcasecmp(tables->items[i].request->name, name) == 0) {
            return &tables->items[i];
        }
    }
    refuse_table(session, name);
    return NULL;
}

/* A text file takes its new names while it is read. */
static const char *renamed(Session *session, const TableRequest *request, const char *select) {
    if (!request->columns) {
        return select;
    }
    Strings names = {0};
    csv_add_fields(&names, request->columns);
    Text sql = {0};
    text_printf(&sql, "FROM (%s) AS t(", select);
    for (size_t i = 0; i < names.count; i++) {
        text_printf(&sql, "%s%s", i ? ", " : "", sql_name(&session->region, names.items[i]));
    }
    text_printf(&sql, ")");
    strings_free(&names);
    return region_text(&session->region, &sql);
}

static void open_table(Session *session, const SqlRequest *request, const Statement *statement,
                       SqlTable *table, Strings *parquet_paths) {
    Region *region = &session->region;
    const char *name = sql_name(region, table->request->name), *select = "";
    Parts parts = {0};
    parts_list(table->request->path, &parts, &session->error);
    if (!session_failed(session) &&
        parquet_is_file(parts.paths.items[parts_largest(&parts, SIZE_MAX)])) {
        select = renamed(session, table->request, parquet_table_select(session, &parts));
        for (size_t i = 0; i < parts.paths.count; i++) {
            strings_add(parquet_paths, span_of(parts.paths.items[i]));
        }
    } else if (!session_failed(session)) {
        select = text_table_load(session, request, statement, table);
    }
    strings_free(&parts.paths);
    session_run(session, region_printf(region, "CREATE VIEW %s AS %s", name, select));
    table->columns = session_describe(session, region_printf(region, "FROM %s", name));
    for (size_t i = 0; table->typings && i < table->columns.count; i++) {
        if (typing_is_empty(&table->typings[i])) { /* which DESCRIBE calls an integer */
            table->columns.items[i].type = "\"NULL\"";
        }
    }
}

SqlTables tables_open(Session *session, const SqlRequest *request, const Statement *statement) {
    SqlTables tables = {0};
    for (size_t i = 0; i < request->table_count; i++) {
        if (names_have(&statement->tables, request->tables[i].name)) {
            LIST_ADD_IN(&session->region, &tables, (SqlTable){.request = &request->tables[i]});
        }
    }
    for (size_t i = 0; i < statement->tables.count; i++) {
        if (!names_have(&statement->with_names, statement->tables.items[i])) {
            tables_find(session, &tables, statement->tables.items[i]);
        }
    }
    Strings paths = {0};
    for (size_t i = 0; i < tables.count && !session_failed(session); i++) {
        open_table(session, request, statement, &tables.items[i], &paths);
    }
    if (!session_failed(session)) {
        duck_confine(session->duck, (const char *const *)paths.items, paths.count, &session->error);
    }
    strings_free(&paths);
    return tables;
}

void tables_drop(Session *session, const SqlTables *tables) {
    for (size_t i = 0; i < tables->count; i++) {
        if (tables->items[i].copy) {
            session_run(session,
                        region_printf(&session->region, "DROP TABLE %s", tables->items[i].copy));
        }
    }
}
