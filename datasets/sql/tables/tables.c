#include "datasets/sql/tables/tables.h"

#include "datasets/read/parquet/parquet.h"

#include <stdlib.h>

/* `values` are SQL for each column in terms of `source`; NULL for the table's own. */
static void create_views(Session *session, const SqlTable *table, const Names *values,
                         const char *source) {
    Region *region = &session->region;
    Text sql = {0};
    for (size_t i = 0; i < table->stored.count; i++) {
        text_printf(&sql, "%s %s AS %s", i ? "," : "",
                    values ? values->items[i] : table->stored.items[i].value,
                    sql_name(region, table->stored.items[i].name));
    }
    const char *columns = region_text(region, &sql);
    for (size_t i = 0; i < table->views.count; i++) {
        session_run(session, region_printf(region, "CREATE OR REPLACE VIEW %s AS SELECT%s FROM %s",
                                           table->views.items[i], columns, source));
    }
}

void table_create_views(Session *session, SqlTable *table) {
    create_views(session, table, NULL, table->source);
    table->columns = session_describe(
        session, region_printf(&session->region, "FROM %s", table->views.items[0]));
}

static void open_table(Session *session, const SqlRequest *request, const Statement *statement,
                       SqlTable *table) {
    Parts parts = {0};
    if (parts_list(table->path, &parts, &session->error) == STATUS_OK) {
        if (parquet_is_file(parts.paths.items[parts_largest(&parts, SIZE_MAX)])) {
            parquet_table_open(session, request, &parts, table);
        } else {
            text_table_load(session, request, statement, table);
        }
    }
    strings_free(&parts.paths);
    if (!session_failed(session)) {
        table_create_views(session, table);
    }
}

SqlTables tables_open(Session *session, const SqlRequest *request, const Statement *statement) {
    SqlTables tables = tables_find(session, request, statement);
    if (!session_failed(session)) {
        parquet_define_binary_text(session->duck, &session->error);
    }
    Names files = {0};
    for (SqlTable *table = tables.items;
         table < tables.items + tables.count && !session_failed(session); table++) {
        open_table(session, request, statement, table);
        for (size_t i = 0; i < table->files.count; i++) {
            LIST_ADD_IN(&session->region, &files, table->files.items[i]);
        }
    }
    if (!session_failed(session)) {
        duck_confine(session->duck, files.items, files.count, &session->error);
    }
    return tables;
}

/* A column that is not copied is NULL in the view, which fits whatever the query does with it. */
static void copy_table(Session *session, const SqlTable *table, bool with_rows) {
    Region *region = &session->region;
    const char *name = sql_name(region, table->typed);
    Names values = {0};
    Text sql = {0};
    for (size_t i = 0; i < table->stored.count; i++) {
        const SqlColumn *column = &table->stored.items[i];
        bool is_needed =
            (column->is_used || !with_rows) && !(column->typing && typing_is_empty(column->typing));
        LIST_ADD_IN(region, &values, is_needed ? region_printf(region, "t%zu", i) : "NULL");
        if (is_needed) {
            text_printf(&sql, "%s %s AS t%zu", sql.length ? "," : "", column->value, i);
        }
    }
    const char *columns = sql.length ? region_text(region, &sql) : " true AS unused";
    session_run(session, region_printf(region, "CREATE OR REPLACE TABLE %s AS SELECT%s FROM %s%s",
                                       name, columns, table->source, with_rows ? "" : " LIMIT 0"));
    create_views(session, table, &values, region_printf(region, "memory.main.%s", name));
}

void tables_copy(Session *session, const SqlTables *tables, bool with_rows) {
    for (size_t i = 0; i < tables->count && !session_failed(session); i++) {
        copy_table(session, &tables->items[i], with_rows);
    }
}

const SqlColumn *tables_typed_column(const SqlTable *table, const char *name) {
    return *name == 't' ? &table->stored.items[strtoul(name + 1, NULL, 10)] : NULL;
}

void tables_use_column(const SqlTable *table, const SqlColumn *column) {
    if (column) {
        table->stored.items[column - table->stored.items].is_used = true;
    }
}

void tables_check_column(Session *session, const SqlTable *table, const SqlColumn *column,
                         const char *label) {
    if (!column) {
        return;
    }
    if (column->question) {
        error_set(&session->error, STATUS_BAD_INPUT, "%s", column->question);
    } else if (column->is_rounded) {
        session_refuse(session,
                       "%s, whose numbers need over 37 digits and would be rounded; add --key-type "
                       "text, and CAST the columns that are numbers",
                       label);
    }
    parquet_table_check_column(session, table, (size_t)(column - table->stored.items));
}

void tables_drop_texts(Session *session, SqlTables *tables) {
    for (size_t i = 0; i < tables->count; i++) {
        SqlTable *table = &tables->items[i];
        if (!table->files.count) {
            session_run(session, region_printf(&session->region, "DROP TABLE %s", table->source));
        }
    }
}
