#include "datasets/sql/statement.h"

#include "kernels/base/numbers.h"

/* These give another value each time, or tell of the machine. */
static const char REFUSED_FUNCTIONS[] =
    "random setseed uuid uuidv4 uuidv7 gen_random_uuid nextval currval current_setting getenv "
    "getvariable current_query write_log stats sleep_ms json_serialize_plan";

static void refuse_constructs(Session *session, const json_t *node) {
    static const char *const constructs[][3] = {
        {"type", "RECURSIVE_CTE_NODE", "WITH RECURSIVE"},
        {"type", "SHOW_REF", "DESCRIBE, SHOW or SUMMARIZE"},
        {"class", "PARAMETER", "a parameter"},
        {"ref_type", "POSITIONAL", "POSITIONAL JOIN"},
        {"with_ordinality", "WITH_ORDINALITY", "WITH ORDINALITY"},
    };
    for (size_t i = 0; i < LENGTH(constructs); i++) {
        if (syntax_is(node, constructs[i][0], constructs[i][1])) {
            session_refuse(session, "%s", constructs[i][2]);
        }
    }
    const char *called = syntax_text(syntax_member(node, "function"), "function_name");
    if (syntax_is(node, "type", "TABLE_FUNCTION") &&
        !word_list_contains(SERIES_FUNCTIONS, called)) {
        session_refuse(session, "a table function; name each table with --table NAME=PATH");
    } else if (syntax_member(node, "sample")) {
        session_refuse(session, "SAMPLE");
    } else if (word_list_contains(REFUSED_FUNCTIONS, syntax_text(node, "function_name"))) {
        session_refuse(session, "the function %s", syntax_text(node, "function_name"));
    }
}

static const char *kept(Region *region, const char *text) {
    return region_printf(region, "%s", text);
}

static void note_table(Region *region, Statement *tree, const json_t *node) {
    const char *name = kept(region, syntax_text(node, "table_name"));
    LIST_ADD_IN(region, &tree->tables,
                {kept(region, syntax_text(node, "catalog_name")),
                 kept(region, syntax_text(node, "schema_name")), name,
                 kept(region, syntax_table_alias(node))});
    tree->hides_names |= syntax_count(node, "column_name_alias") > 0;
}

static void note_mentions(Region *region, Statement *tree, const json_t *node) {
    if (syntax_count(node, "column_names")) {
        LIST_ADD_IN(region, &tree->columns, kept(region, syntax_column_name(node)));
    }
    for (size_t i = 0; i < syntax_count(node, "using_columns"); i++) {
        LIST_ADD_IN(region, &tree->columns, kept(region, syntax_word(node, "using_columns", i)));
    }
    if (syntax_is(node, "type", "BASE_TABLE")) {
        note_table(region, tree, node);
    }
    if (*syntax_text(node, "key")) {
        LIST_ADD_IN(region, &tree->with_names, kept(region, syntax_text(node, "key")));
        tree->binds_out_of_order = true;
    }
    if (syntax_is(node, "class", "CAST")) {
        LIST_ADD_IN(region, &tree->casts, (uint64_t)syntax_integer(node, "query_location"));
    }
    if (syntax_is(node, "function_name", "/")) {
        LIST_ADD_IN(region, &tree->divisions, (uint64_t)syntax_integer(node, "query_location"));
    }
    tree->renames |= syntax_count(node, "aliases") || syntax_count(node, "column_name_alias");
    tree->counts_columns |= syntax_is(node, "type", "PIVOT") ||
                            syntax_is(node, "class", "POSITIONAL_REFERENCE") ||
                            json_is_true(syntax_member(node, "columns"));
    tree->hides_names |= syntax_is(node, "ref_type", "NATURAL") || tree->counts_columns;
}

/* `idle_stars` is the select list of the nearest EXISTS, whose stars read nothing. */
static void walk(Session *session, Statement *tree, const json_t *node, const json_t *idle_stars) {
    for (size_t i = 0; i < json_array_size(node); i++) {
        const json_t *item = json_array_get(node, i);
        tree->has_star |= node != idle_stars && syntax_is(item, "class", "STAR");
        walk(session, tree, item, idle_stars);
    }
    refuse_constructs(session, node);
    note_mentions(&session->region, tree, node);
    const json_t *select = syntax_select(syntax_member(node, "subquery"));
    if (syntax_is(node, "subquery_type", "EXISTS") && syntax_is(select, "type", "SELECT_NODE") &&
        !syntax_count(select, "group_sets") && !syntax_member(select, "having")) {
        idle_stars = syntax_member(select, "select_list");
    }
    const char *name = NULL;
    json_t *member = NULL;
    json_object_foreach((json_t *)node, name, member) {
        size_t before = tree->tables.count;
        walk(session, tree, member, idle_stars);
        tree->binds_out_of_order |=
            tree->tables.count > before &&
            word_list_contains("select_list modifiers having qualify group_expressions", name);
    }
}

static bool has_position(const Counts *positions, Wide position) {
    bool has = false;
    for (size_t i = 0; i < positions->count && position < UINT64_MAX; i++) {
        has |= positions->items[i] == position;
    }
    return has;
}

bool statement_has_cast_at(const Statement *statement, const json_t *expression) {
    return has_position(&statement->casts, syntax_integer(expression, "query_location"));
}

Statement statement_parse(Session *session, const char *sql) {
    enum { MOST_TABLES = 256 };
    json_t *root = syntax_parse_all(session, sql);
    size_t count = syntax_count(root, "statements");
    if (count != 1) {
        session_fail(session, "it must hold one SELECT, and has %zu statements", count);
    }
    Statement tree = {0};
    walk(session, &tree, syntax_item(root, "statements", 0), NULL);
    json_decref(root);
    if (tree.tables.count > MOST_TABLES) {
        session_refuse(session, "more than %d tables in FROM clauses", MOST_TABLES);
    }
    tree.hides_names |= tree.renames && tree.has_star;
    for (size_t i = 0; i < tree.tables.count; i++) { /* its name stands for its whole row */
        tree.has_star |= names_have(&tree.columns, tree.tables.items[i].alias);
    }
    return tree;
}

static const char *with_slashes_doubled(Region *region, const char *sql, const Counts *positions) {
    Text changed = {0};
    for (size_t at = 0; sql[at]; at++) {
        text_add(&changed, sql + at, 1);
        if (sql[at] == '/' && has_position(positions, at)) {
            text_add(&changed, "/", 1);
        }
    }
    return region_text(region, &changed);
}

/* DuckDB's setting for this is ignored where it serializes a plan. An interval has no //, so where
 * that matters each division is tried in turn. */
const char *statement_with_integer_division(Session *session, const Statement *statement,
                                            const char *sql) {
    Region *region = &session->region;
    const char *all = with_slashes_doubled(region, sql, &statement->divisions);
    if (session_binds(session, all) || !session_binds(session, sql)) {
        return all;
    }
    Counts valid = {0};
    for (size_t i = 0; i < statement->divisions.count; i++) {
        LIST_ADD_IN(region, &valid, statement->divisions.items[i]);
        valid.count -= !session_binds(session, with_slashes_doubled(region, sql, &valid));
    }
    return with_slashes_doubled(region, sql, &valid);
}
