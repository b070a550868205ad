#include "datasets/sql/tables/tables.h"

#include "datasets/read/parquet/parquet.h"
#include "datasets/sql/rewriting.h"
#include "kernels/base/numbers.h"

#include <stdlib.h>
#include <strings.h>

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

static void create_view(Session *session, SqlTable *table) {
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
        create_view(session, table);
    }
}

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

static SqlTables find_tables(Session *session, const SqlRequest *request,
                             const Statement *statement) {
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

SqlTables tables_open(Session *session, const SqlRequest *request, const Statement *statement) {
    SqlTables tables = find_tables(session, request, statement);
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

/* A column that can have another type: 02 as a number, or 9:30 as a text. */
typedef struct {
    SqlTable *table;
    SqlColumn *column;
    SqlColumn other; /* the typing that is not in the view now */
} Retyping;

typedef LIST(Retyping) Retypings;

static Retypings find_retypings(Session *session, SqlTables *tables, const Statement *statement) {
    enum { MOST_RETYPINGS = 8 }; /* every subset of them may be tried */
    Retypings found = {0};
    for (SqlTable *table = tables->items; table < tables->items + tables->count; table++) {
        for (size_t i = 0; i < table->stored.count && found.count < MOST_RETYPINGS; i++) {
            SqlColumn *column = &table->stored.items[i], other = *column;
            if (!column->typing || !statement_may_name(statement, column->name) ||
                !word_list_contains("VARCHAR TIME", column->type)) {
                continue;
            }
            typing_choose(session, table->source, &other, table->options.notation,
                          typing_is_text(column) ? KEY_TYPE_LOOSE : KEY_TYPE_TEXT);
            if (strcmp(other.type, column->type) != 0) {
                LIST_ADD_IN(&session->region, &found, (Retyping){table, column, other});
            }
        }
    }
    return found;
}

static void swap_typing(Session *session, Retyping *retyping) {
    SqlColumn present = *retyping->column;
    *retyping->column = retyping->other;
    retyping->other = present;
    create_view(session, retyping->table);
}

/* Leading zeros cannot change a number's value, but $5, (5) or 1/2/24 are the user's to explain. */
static void allow_retyping(Session *session, const Retyping *retyping, KeyType key_type) {
    if (!typing_is_text(retyping->column) &&
        (key_type != KEY_TYPE_DETECT ||
         retyping->column->typing->seen.quirks != QUIRK_LEADING_ZERO)) {
        session_fail(
            session,
            "it computes with %s.%s, which is text because its values may be codes; CAST it, or "
            "add --key-type loose to read them as numbers or dates",
            retyping->table->request->name, span_shown(span_of(retyping->column->name), 60).text);
    }
}

/* Counts through the subsets, so that each is tried before any that holds it. */
static bool retype_until_valid(Session *session, Retypings retypings, const char *sql,
                               KeyType key_type) {
    unsigned subsets = 1U << retypings.count;
    for (unsigned subset = 1; subset <= subsets; subset++) {
        for (size_t i = 0; i < retypings.count && i <= (size_t)__builtin_ctz(subset); i++) {
            swap_typing(session, &retypings.items[i]);
        }
        if (subset < subsets && session_binds(session, sql)) {
            for (size_t i = 0; i < retypings.count; i++) {
                if (subset >> i & 1) {
                    allow_retyping(session, &retypings.items[i], key_type);
                }
            }
            return true;
        }
    }
    return false;
}

/* An open question leaves a column text, which is the likely reason for an invalid statement. */
static void ask_open_questions(Session *session, const SqlTables *tables) {
    for (const SqlTable *table = tables->items; table < tables->items + tables->count; table++) {
        for (size_t i = 0; i < table->stored.count; i++) {
            if (table->stored.items[i].question) {
                error_set(&session->error, STATUS_BAD_INPUT, "%s", table->stored.items[i].question);
            }
        }
    }
}

Headings tables_describe(Session *session, const SqlRequest *request, SqlTables *tables,
                         const Statement *statement, const char *sql) {
    if (!session_binds(session, sql)) {
        sql = rewrite_without_sought_columns(session, sql);
        if (!session_binds(session, sql) && !session_failed(session) &&
            !retype_until_valid(session, find_retypings(session, tables, statement), sql,
                                request->key_type)) {
            ask_open_questions(session, tables);
        }
    }
    return session_describe(session, sql);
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
