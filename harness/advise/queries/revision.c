#include "harness/advise/queries/revision.h"

#include <ctype.h>

/* A name without quotes is in lower case to the database. */
static char *folded(Region *region, const char *name, bool is_quoted) {
    char *stored = region_printf(region, "%s", name);
    for (char *letter = stored; *letter && !is_quoted; letter++) {
        *letter = (char)tolower((unsigned char)*letter);
    }
    return stored;
}

/* Whether WITH gives a query this name, so that it means different things in different places. */
static bool is_redefined(Script *script, const char *name) {
    ScriptNodes queries = script_find(script, script_tree(script), "key", NULL);
    bool is_so = false;
    for (size_t i = 0; i < queries.count; i++) {
        is_so |= strcasecmp(syntax_text(queries.items[i].node, "key"), name) == 0;
    }
    return is_so;
}

static const char *table_name(const json_t *table, bool by_alias) {
    return by_alias ? syntax_table_alias(table) : syntax_text(table, "table_name");
}

ScriptNode revision_table_node(const Revision *revision, size_t scan) {
    const Query *query = revision->fragment->query;
    if (scan >= query->operator_count || query->operators[scan].kind != OPERATOR_SCAN ||
        !(revision->fragment->named_scans >> scan & 1)) {
        return (ScriptNode){0};
    }
    ScriptNodes tables =
        script_find(revision->script, script_tree(revision->script), "type", "BASE_TABLE");
    ScriptNode found = {0};
    size_t count = 0;
    for (size_t i = 0; i < tables.count; i++) {
        if (strcasecmp(table_name(tables.items[i].node, true), query->operators[scan].scan.name) ==
            0) {
            found = tables.items[i];
            count++;
        }
    }
    bool is_plain = count == 1 && !syntax_count(found.node, "column_name_alias") &&
                    !syntax_member(found.node, "sample") &&
                    !is_redefined(revision->script, table_name(found.node, false));
    return is_plain ? found : (ScriptNode){0};
}

TableText revision_table_text(const Revision *revision, const json_t *table) {
    Script *script = revision->script;
    TextRange name = script_table(script, table, false), whole = script_table(script, table, true);
    const char *alias = table_name(table, true);
    return name.end && whole.end
               ? (TableText){whole, script_text(script, name),
                             script_ends_quoted(script, whole) ? sql_name(script->region, alias)
                                                               : alias}
               : (TableText){0};
}

const char *revision_stored_name(const Revision *revision, const json_t *table, bool by_alias) {
    Script *script = revision->script;
    return folded(script->region, table_name(table, by_alias),
                  script_ends_quoted(script, script_table(script, table, by_alias)));
}

const char *revision_column_name(const Revision *revision, Column column) {
    return revision->loaded->source->origin(revision->fragment->context, column).name;
}

const char *revision_column_sql(const Revision *revision, const char *name) {
    Script *script = revision->script;
    ScriptNodes columns = script_find(script, script_tree(script), "class", "COLUMN_REF");
    for (size_t i = 0; i < columns.count; i++) {
        if (strcasecmp(syntax_column_name(columns.items[i].node), name) == 0) {
            return script_column_sql(script, columns.items[i].node);
        }
    }
    return sql_identifier(script->region, revision->dialect->quoting, name);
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

/* Adds the names of all the tables that are joined to make an operator's rows, and returns the
 * SELECT that has them all, or NULL. Inputs come before the operators that read them. */
static const json_t *name_tables(const Revision *revision, size_t number, Strings *names) {
    const Operator *operators = revision->fragment->query->operators;
    bool is_below[MAX_OPERATORS] = {false};
    is_below[number] = true;
    for (size_t at = number + 1; at-- > 0;) {
        for (Side side = LEFT; side < SIDES && is_below[at] && operators[at].kind == OPERATOR_JOIN;
             side++) {
            is_below[operators[at].inputs[side]] = true;
        }
    }
    const json_t *select = NULL;
    for (size_t at = 0; at <= number; at++) {
        if (is_below[at] && operators[at].kind != OPERATOR_JOIN) {
            ScriptNode table = revision_table_node(revision, at);
            if (!table.node || (select && table.select != select)) {
                return NULL;
            }
            select = table.select;
            LIST_ADD_IN(revision->script->region, names,
                        (char *)revision_stored_name(revision, table.node, true));
        }
    }
    return select;
}

/* None unless each is a stored column whose name is unique in the operator's output. */
static Strings name_columns(const Revision *revision, size_t number, const Columns *columns) {
    Region *region = revision->script->region;
    Columns all = query_columns(revision->fragment->query, number);
    Strings names = {0};
    for (size_t i = 0; i < columns->count; i++) {
        const char *name = revision_column_name(revision, columns->items[i]);
        size_t namesakes = 0;
        for (size_t other = 0; name && other < all.count; other++) {
            const char *other_name = revision_column_name(revision, all.items[other]);
            namesakes += other_name && strcasecmp(name, other_name) == 0;
        }
        if (namesakes != 1) {
            return (Strings){0};
        }
        LIST_ADD_IN(region, &names,
                    folded(region, name, *revision_column_sql(revision, name) == '"'));
    }
    return names;
}

void revision_locate_hint(const Revision *revision, size_t number, const Columns *columns,
                          InputText *input) {
    const json_t *select = name_tables(revision, number, &input->hint_tables);
    input->select = select ? script_after_select(revision->script, select) : 0;
    input->hint_columns = name_columns(revision, number, columns);
}

/* NOLINTNEXTLINE(misc-no-recursion): a tree has at most MAX_OPERATORS levels */
const char *revision_join_order(const Revision *revision, size_t number) {
    const Operator *op = &revision->fragment->query->operators[number];
    Region *region = revision->script->region;
    return op->kind == OPERATOR_JOIN
               ? region_printf(region, "(%s JOIN %s)",
                               revision_join_order(revision, op->inputs[LEFT]),
                               revision_join_order(revision, op->inputs[RIGHT]))
               : region_printf(region, "%s",
                               op->kind == OPERATOR_SCAN
                                   ? span_shown(span_of(op->scan.name), 60).text
                                   : "groups");
}

/* Without GLOBAL each shard would read the right table anew, or only its own part of it. A comma
 * has no position. */
static void add_global(Script *script, TextEdits *edits) {
    ScriptNodes joins = script_find(script, script_tree(script), "type", "JOIN");
    for (size_t i = 0; i < joins.count; i++) {
        const json_t *join = joins.items[i].node;
        size_t at = script_position(join);
        if (at && word_list_contains("INNER LEFT SEMI ANTI", syntax_text(join, "join_type")) &&
            !syntax_is(join, "ref_type", "NATURAL")) {
            LIST_ADD_IN(script->region, edits, (TextEdit){{at, at}, "GLOBAL "});
        }
    }
}

const char *revision_sql(const Revision *revision) {
    const JoinTraits *traits = &revision->dialect->joins;
    Script *script = revision->script;
    SqlChange change = {0};
    change_merge(script->region, &change, &revision->change);
    if (traits->broadcasts_right) {
        add_global(script, &change.edits);
    }
    LIST_ADD_IN(script->region, &change.edits, script_ending(script));
    const char *sql = change_apply(script->region, &change, script->sql);
    return revision->split.size > 0
               ? region_printf(
                     script->region, "%s\n%s",
                     traits->set_split(script->region, revision->split, revision->forces_split),
                     sql)
               : sql;
}
