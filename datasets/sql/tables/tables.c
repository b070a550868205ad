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

static void create_view(Session *session, SqlTable *table) {
    Region *region = &session->region;
    const char *name = sql_name(region, table->request->name);
    Text sql = {0};
    text_printf(&sql, "CREATE OR REPLACE VIEW %s AS SELECT", name);
    for (size_t i = 0; i < table->stored.count; i++) {
        const SqlColumn *column = &table->stored.items[i];
        text_printf(&sql, "%s %s AS %s", i ? "," : "", column->value,
                    sql_name(region, column->name));
    }
    text_printf(&sql, " FROM %s", table->source);
    session_run(session, region_text(region, &sql));
    table->columns = session_describe(session, region_printf(region, "FROM %s", name));
    for (size_t i = 0; i < table->columns.count; i++) {
        if (table->stored.items[i].typing) { /* DESCRIBE calls a column of NULLs an integer */
            table->columns.items[i].type = table->stored.items[i].type;
        }
    }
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

SqlTables tables_open(Session *session, const SqlRequest *request, const Statement *statement) {
    SqlTables tables = {0};
    for (size_t i = 0; i < request->table_count; i++) {
        const TableRequest *given = &request->tables[i];
        if (names_have(&statement->tables, given->name)) {
            LIST_ADD_IN(&session->region, &tables,
                        (SqlTable){given, .path = given->path, .options = given->options});
        }
    }
    for (size_t i = 0; i < statement->tables.count; i++) {
        if (!names_have(&statement->with_names, statement->tables.items[i])) {
            tables_find(session, &tables, statement->tables.items[i]);
        }
    }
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

static bool binds(Session *session, const char *sql) {
    return !session_failed(session) &&
           duck_run(session->duck, region_printf(&session->region, "DESCRIBE %s", sql),
                    &(Error){0}) == STATUS_OK;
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
        if (subset < subsets && binds(session, sql)) {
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
    if (!binds(session, sql)) {
        sql = syntax_without_sought_columns(session, sql);
        if (!binds(session, sql) && !session_failed(session) &&
            !retype_until_valid(session, find_retypings(session, tables, statement), sql,
                                request->key_type)) {
            ask_open_questions(session, tables);
        }
    }
    return session_describe(session, sql);
}

void tables_drop(Session *session, SqlTables *tables) {
    for (size_t i = 0; i < tables->count; i++) {
        SqlTable *table = &tables->items[i];
        if (!table->files.count) {
            session_run(session, region_printf(&session->region, "DROP TABLE %s", table->source));
        }
    }
}
