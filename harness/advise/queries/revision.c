#include "harness/advise/queries/revision.h"

#include <ctype.h>

/* The words that can follow a table without being its alias. */
static const char FOLLOWERS[] =
    " on using join inner left right full cross natural semi anti where "
    "group having order limit offset fetch qualify ";

static const char *token_sql(const Script *script, size_t at) {
    return script_text(script, (TokenRange){at, at + 1}, NULL);
}

/* A name without quotes is in lower case to the database. */
static const char *folded_name(const Script *script, size_t at) {
    char *name = region_printf(script->region, "%s", script_at(script, at)->name);
    for (char *letter = name; *letter && script_at(script, at)->kind == TOKEN_WORD; letter++) {
        *letter = (char)tolower((unsigned char)*letter);
    }
    return name;
}

/* Whether WITH gives a query this name, so that it means different things in different places. */
static bool is_redefined(const Script *script, const char *name) {
    for (size_t at = 1; at < script->tokens.count; at++) {
        if (script_names(script, at, name) && script_is(script, at + 1, " as ") &&
            script_is(script, at + 2, " ( materialized not ")) {
            return true;
        }
    }
    return false;
}

/* The table reference that starts at this token, or an empty range. */
static TokenRange table_at(const Script *script, size_t at) {
    if (script_at(script, at)->clause != CLAUSE_FROM || !script_has_name(script, at) ||
        !script_is(script, at - 1, " from join , ( ") || script_is(script, at + 1, " . ")) {
        return (TokenRange){0};
    }
    size_t alias = at + 1 + script_is(script, at + 1, " as ");
    bool has_alias = script_has_name(script, alias) && !script_is(script, alias, FOLLOWERS);
    return (TokenRange){at, has_alias ? alias + 1 : at + 1};
}

TablePlace revision_find_table(const Revision *revision, size_t scan) {
    const Script *script = &revision->script;
    const Query *query = revision->fragment->query;
    if (scan >= query->operator_count || query->operators[scan].kind != OPERATOR_SCAN ||
        !(revision->fragment->named_scans >> scan & 1)) {
        return (TablePlace){0};
    }
    const char *name = query->operators[scan].scan.name;
    TokenRange found = {0};
    size_t count = 0;
    for (size_t at = 1; at < script->tokens.count; at++) {
        TokenRange table = table_at(script, at);
        if (table.first && script_names(script, table.end - 1, name)) {
            found = table;
            count++;
        }
    }
    const Token *first = script_at(script, found.first);
    if (count != 1 || first->select == NO_TOKEN || script_is(script, found.end, " ( ") ||
        is_redefined(script, first->name)) {
        return (TablePlace){0};
    }
    return (TablePlace){found, first->select, token_sql(script, found.first),
                        token_sql(script, found.end - 1), folded_name(script, found.first)};
}

const char *revision_column_name(const Revision *revision, Column column) {
    return revision->loaded->source->origin(revision->fragment->context, column).name;
}

const char *revision_column_sql(const Revision *revision, Column column) {
    const Script *script = &revision->script;
    const char *name = revision_column_name(revision, column);
    for (size_t at = 1; at < script->tokens.count; at++) {
        if (script_names(script, at, name) && script_is(script, at - 1, " . ")) {
            return token_sql(script, at);
        }
    }
    return sql_identifier(script->region, QUOTING_STANDARD, name);
}

size_t revision_scan_of(const Revision *revision, Column column) {
    const Query *query = revision->fragment->query;
    for (size_t scan = 0; scan < query->operator_count; scan++) {
        const Operator *op = &query->operators[scan];
        if (op->kind == OPERATOR_SCAN && columns_have(&op->scan.columns, column) &&
            revision_column_name(revision, column)) {
            return scan;
        }
    }
    return MAX_OPERATORS;
}

/* Inputs come before the operators that read them. */
size_t revision_find_tables(const Revision *revision, size_t number, Strings *names) {
    const Operator *operators = revision->fragment->query->operators;
    bool is_below[MAX_OPERATORS] = {false};
    is_below[number] = true;
    for (size_t at = number + 1; at-- > 0;) {
        for (Side side = LEFT; side < SIDES && is_below[at] && operators[at].kind == OPERATOR_JOIN;
             side++) {
            is_below[operators[at].inputs[side]] = true;
        }
    }
    size_t select = NO_TOKEN;
    for (size_t at = 0; at <= number; at++) {
        if (is_below[at] && operators[at].kind != OPERATOR_JOIN) {
            TablePlace place = revision_find_table(revision, at);
            if (!place.select || (select && place.select != select)) {
                return NO_TOKEN;
            }
            select = place.select;
            strings_add(names, span_of(folded_name(&revision->script, place.range.end - 1)));
        }
    }
    return select;
}

bool revision_name_columns(const Revision *revision, size_t number, const Columns *columns,
                           Strings *names) {
    Columns all = query_columns(revision->fragment->query, number);
    for (size_t i = 0; i < columns->count; i++) {
        const char *name = revision_column_name(revision, columns->items[i]);
        size_t namesakes = 0;
        for (size_t other = 0; name && other < all.count; other++) {
            const char *other_name = revision_column_name(revision, all.items[other]);
            namesakes += other_name && strcasecmp(name, other_name) == 0;
        }
        if (namesakes != 1) {
            return false;
        }
        Script listed =
            script_read(revision->script.region, revision_column_sql(revision, columns->items[i]));
        strings_add(names, span_of(folded_name(&listed, 1)));
    }
    return true;
}

bool query_edit_add_hint(Region *region, QueryEdit *change, size_t select, const char *hint) {
    LIST_ADD_IN(region, &change->hints, (TokenEdit){{select, select}, hint});
    return select != NO_TOKEN && *hint && !sql_breaks_comment(hint);
}

bool revision_accept(Revision *revision, const QueryEdit *change) {
    Region *region = revision->script.region;
    return script_merge_edits(region, &revision->change.edits, &change->edits) &&
           script_merge_edits(region, &revision->change.hints, &change->hints);
}

/* The databases read only the first comment after a SELECT. */
static void place_hints(const Revision *revision, size_t select, TokenEdits *edits) {
    const Script *script = &revision->script;
    const TokenEdits *hints = &revision->change.hints;
    Text text = {0};
    for (const TokenEdit *hint = hints->items; hint < hints->items + hints->count; hint++) {
        if (hint->range.first == select) {
            text_printf(&text, "%s%s", text.data ? "\n           " : "SELECT /*+ ", hint->text);
        }
    }
    if (text.data) {
        text_printf(&text, " */\n      ");
        LIST_ADD_IN(script->region, edits,
                    (TokenEdit){{select, select + 1}, region_text(script->region, &text)});
    }
}

/* Without GLOBAL each shard would read the right table anew, or only its own part of it. */
static void place_global(const Script *script, size_t join, TokenEdits *edits) {
    size_t first = join;
    while (script_is(script, first - 1, " natural inner left right full outer cross semi anti ")) {
        first--;
    }
    if (!script_is(script, first, " right full natural ")) {
        LIST_ADD_IN(script->region, edits, (TokenEdit){{first, first}, "GLOBAL "});
    }
}

const char *revision_sql(const Revision *revision) {
    const Script *script = &revision->script;
    TokenEdits edits = {0};
    script_merge_edits(script->region, &edits, &revision->change.edits);
    for (size_t at = 1; at < script->tokens.count; at++) {
        place_hints(revision, at, &edits);
        if (revision->dialect->joins.broadcasts_right && script_is(script, at, " join ")) {
            place_global(script, at, &edits);
        }
    }
    return region_printf(script->region, "%s;",
                         script_text(script, (TokenRange){1, script->tokens.count + 1}, &edits));
}
