/* Finds the --table for each name in a statement, and makes room for its views. */
#include "datasets/sql/tables/tables.h"

#include "kernels/base/numbers.h"

#include <strings.h>

/* public.orders is the --table of that name, or else the one called orders. */
static const TableRequest *find_request(Region *region, const SqlRequest *request,
                                        const TableName *name) {
    const char *const spellings[] = {
        region_printf(region, "%s.%s.%s", name->catalog, name->schema, name->name),
        region_printf(region, "%s.%s", name->schema, name->name), name->name};
    for (size_t spelling = 0; spelling < LENGTH(spellings); spelling++) {
        for (size_t i = 0; i < request->table_count; i++) {
            if (strcasecmp(request->tables[i].name, spellings[spelling]) == 0) {
                return &request->tables[i];
            }
        }
    }
    return NULL;
}

/* Makes its catalog and its schema, and returns its whole name as SQL. */
static const char *create_schema(Session *session, const TableName *name) {
    Region *region = &session->region;
    const char *prefix = "";
    if (*name->catalog) {
        prefix = region_printf(region, "%s.", sql_name(region, name->catalog));
        session_run(session, region_printf(region, "ATTACH IF NOT EXISTS ':memory:' AS %s",
                                           sql_name(region, name->catalog)));
    }
    if (*name->schema) {
        const char *schema = region_printf(region, "%s%s", prefix, sql_name(region, name->schema));
        session_run(session, region_printf(region, "CREATE SCHEMA IF NOT EXISTS %s", schema));
        prefix = region_printf(region, "%s.", schema);
    }
    return region_printf(region, "%s%s", prefix, sql_name(region, name->name));
}

static void add_mention(Session *session, SqlTables *tables, const TableRequest *given,
                        const TableName *name) {
    Region *region = &session->region;
    size_t place = 0;
    while (place < tables->count && tables->items[place].request != given) {
        place++;
    }
    if (place == tables->count) {
        LIST_ADD_IN(region, tables,
                    (SqlTable){given, .typed = region_printf(region, "=typed=%zu", place),
                               .path = given->path, .options = given->options});
    }
    SqlTable *table = &tables->items[place];
    if (*name->schema && table->schema && strcasecmp(table->schema, name->schema) != 0) {
        session_fail(
            session, "it reads a table %s in two schemas; name each as in --table %s.%s=PATH",
            span_shown(span_of(name->name), 60).text, span_shown(span_of(name->schema), 60).text,
            span_shown(span_of(name->name), 60).text);
    }
    table->schema = *name->schema ? name->schema : table->schema;
    const char *view = create_schema(session, name);
    if (!names_have(&table->views, view)) {
        LIST_ADD_IN(region, &table->views, view);
    }
}

SqlTables tables_find(Session *session, const SqlRequest *request, const Statement *statement) {
    SqlTables tables = {0};
    for (size_t i = 0; i < statement->tables.count; i++) {
        const TableName *name = &statement->tables.items[i];
        const TableRequest *given = find_request(&session->region, request, name);
        if (given) {
            add_mention(session, &tables, given, name);
        } else if (*name->schema || !names_have(&statement->with_names, name->name)) {
            session_fail(session,
                         "it reads the table %s, which needs --table NAME=PATH; a query reaches "
                         "only the tables that are named so",
                         span_shown(span_of(name->name), 100).text);
        }
    }
    return tables;
}

Names tables_aliases(Region *region, const SqlRequest *request, const SqlTable *table,
                     const Statement *statement) {
    Names aliases = {0};
    for (size_t i = 0; i < statement->tables.count; i++) {
        if (find_request(region, request, &statement->tables.items[i]) == table->request) {
            LIST_ADD_IN(region, &aliases, statement->tables.items[i].alias);
        }
    }
    return aliases;
}
