/* Finds the types with which a statement is valid, where a column of text allows several. */
#include "datasets/sql/tables/tables.h"

#include "datasets/sql/rewriting.h"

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
    table_create_views(session, retyping->table);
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
    if (session_binds(session, sql)) {
        return session_describe(session, sql);
    }
    const char *rest = rewrite_without_sought_columns(session, sql);
    if (!session_binds(session, rest) && !session_failed(session) &&
        !retype_until_valid(session, find_retypings(session, tables, statement), rest,
                            request->key_type)) {
        ask_open_questions(session, tables);
        return session_describe(session, rest);
    }
    session_begin_free_casts(session, sql);
    Headings headings = session_describe(session, sql);
    session_end_free_casts(session);
    return headings;
}
