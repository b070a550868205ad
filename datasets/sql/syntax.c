#include "datasets/sql/syntax.h"

#include "kernels/base/numbers.h"

#include <strings.h>

/* A node's kind is its class, or else its type. The last entry is for the parts that have neither.
 */
static const struct {
    const char *kinds, *members;
} known_nodes[] = {
    {"SELECT_NODE", "modifiers cte_map select_list from_table where_clause group_expressions "
                    "group_sets aggregate_handling having"},
    {"CTE_NODE", "cte_map cte_name query child aliases materialized"},
    {"DISTINCT_MODIFIER", ""},
    {"ORDER_MODIFIER", "orders"},
    {"ORDER_DEFAULT ASCENDING DESCENDING", "null_order expression"},
    {"LIMIT_MODIFIER", "limit offset"},
    {"BASE_TABLE", "table_name column_name_alias"},
    {"JOIN", "left right condition join_type ref_type using_columns is_implicit"},
    {"SUBQUERY", "subquery column_name_alias subquery_type child comparison_type"},
    {"EMPTY", ""},
    {"STAR", "relation_name columns"},
    {"COLUMN_REF", "column_names"},
    {"CONSTANT", "value"},
    {"CAST", "child cast_type try_cast"},
    {"FUNCTION", "function_name schema children filter order_bys distinct is_operator"},
    {"COMPARISON", "left right"},
    {"CONJUNCTION OPERATOR", "children"},
    {"BETWEEN", "input lower upper"},
    {"CASE", "case_checks else_expr"},
    {"-", "node map key value aliases query materialized when_expr then_expr"},
};

static const struct {
    const char *member, *values;
} known_values[] = {
    {"aggregate_handling", "STANDARD_HANDLING FORCE_AGGREGATES"},
    {"join_type", "INNER LEFT RIGHT FULL OUTER SEMI ANTI"},
    {"ref_type", "REGULAR CROSS NATURAL"},
    {"subquery_type", "EXISTS ANY"},
    {"comparison_type", "INVALID COMPARE_EQUAL"},
    {"schema", "main"},
};

/* What users call the kinds, members and values that are refused most often. */
static const struct {
    const char *words, *construct;
} constructs[] = {
    {"SET_OPERATION_NODE", "UNION, INTERSECT or EXCEPT"},
    {"RECURSIVE_CTE_NODE key_targets", "WITH RECURSIVE"},
    {"TABLE_FUNCTION", "a table function; name each table with --table NAME=PATH"},
    {"schema_name catalog_name", "a table in a schema; name each table with --table NAME=PATH"},
    {"schema catalog", "a function in a schema, or called with a dot"},
    {"EXPRESSION_LIST", "VALUES"},
    {"SHOW_REF", "DESCRIBE, SHOW or SUMMARIZE"},
    {"WINDOW", "a window function (OVER)"},
    {"SCALAR", "a scalar subquery"},
    {"COMPARE_NOTEQUAL COMPARE_LESSTHAN COMPARE_GREATERTHAN COMPARE_LESSTHANOREQUALTO "
     "COMPARE_GREATERTHANOREQUALTO",
     "ANY or ALL, other than as IN or NOT IN"},
    {"PARAMETER named_param_map", "a parameter"},
    {"LAMBDA", "a lambda, or the operator ->"},
    {"POSITIONAL_REFERENCE", "a column given as #N"},
    {"ASOF", "ASOF JOIN"},
    {"POSITIONAL", "POSITIONAL JOIN"},
    {"LIMIT_PERCENT_MODIFIER", "LIMIT in percent"},
    {"distinct_on_targets", "DISTINCT ON"},
    {"sample", "SAMPLE"},
    {"qualify", "QUALIFY"},
    {"at_clause", "AT"},
    {"export_state", "EXPORT_STATE"},
    {"exclude_list qualified_exclude_list replace_list rename_list",
     "* with EXCLUDE, REPLACE or RENAME"},
    {"expr", "COLUMNS"},
};

bool word_list_contains(const char *words, const char *word) {
    size_t length = strlen(word);
    for (const char *at = words; *at; at += strspn(at, " ")) {
        size_t own = strcspn(at, " ");
        if (own == length && strncmp(at, word, length) == 0) {
            return true;
        }
        at += own;
    }
    return false;
}

bool names_have(const Names *names, const char *name) {
    for (size_t i = 0; i < names->count; i++) {
        if (strcasecmp(names->items[i], name) == 0) {
            return true;
        }
    }
    return false;
}

const json_t *syntax_member(const json_t *node, const char *name) {
    const json_t *member = json_object_get(node, name);
    return json_is_null(member) ? NULL : member;
}

const char *syntax_text(const json_t *node, const char *name) {
    const char *text = json_string_value(json_object_get(node, name));
    return text ? text : "";
}

/* WITH ... AS MATERIALIZED adds a node, whose child has the whole clause again. */
const json_t *syntax_select(const json_t *statement) {
    const json_t *node = syntax_member(statement, "node");
    while (syntax_is(node, "type", "CTE_NODE")) {
        node = syntax_member(node, "child");
    }
    return node;
}

static void refuse(Session *session, const char *word) {
    for (size_t i = 0; i < LENGTH(constructs); i++) {
        if (word_list_contains(constructs[i].words, word)) {
            word = constructs[i].construct;
            break;
        }
    }
    session_refuse(session, "%s", word);
}

static bool is_unset(const json_t *member) {
    return json_is_null(member) || json_is_false(member) ||
           (json_is_string(member) && !json_string_length(member)) ||
           (json_is_array(member) && !json_array_size(member));
}

static void check_value(Session *session, const char *member, const char *value) {
    for (size_t i = 0; i < LENGTH(known_values); i++) {
        if (strcmp(known_values[i].member, member) == 0 &&
            !word_list_contains(known_values[i].values, value)) {
            refuse(session, strcmp(member, "schema") == 0 ? member : value);
        }
    }
}

static void note_mentions(Region *region, Statement *tree, const json_t *node) {
    size_t parts = syntax_count(node, "column_names");
    if (parts) {
        LIST_ADD_IN(region, &tree->columns, syntax_word(node, "column_names", parts - 1));
    }
    for (size_t i = 0; i < syntax_count(node, "using_columns"); i++) {
        LIST_ADD_IN(region, &tree->columns, syntax_word(node, "using_columns", i));
    }
    if (syntax_is(node, "type", "BASE_TABLE")) {
        LIST_ADD_IN(region, &tree->tables, syntax_text(node, "table_name"));
    }
    if (*syntax_text(node, "key")) {
        LIST_ADD_IN(region, &tree->with_names, syntax_text(node, "key"));
    }
    tree->renames |= syntax_count(node, "aliases") || syntax_count(node, "column_name_alias");
    tree->hides_names |=
        syntax_is(node, "ref_type", "NATURAL") ||
        (syntax_is(node, "type", "BASE_TABLE") && syntax_count(node, "column_name_alias"));
}

/* `idle_stars` is the select list of the nearest EXISTS, whose stars read nothing. */
static void check(Session *session, Statement *tree, const json_t *node, const json_t *idle_stars);

static void check_list(Session *session, Statement *tree, const json_t *list,
                       const json_t *idle_stars) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        tree->has_star |= list != idle_stars && syntax_is(item, "class", "STAR");
        check(session, tree, item, idle_stars);
    }
}

static const char *members_of(Session *session, const json_t *node) {
    const char *kind = *syntax_text(node, "class")  ? syntax_text(node, "class")
                       : *syntax_text(node, "type") ? syntax_text(node, "type")
                                                    : "-";
    for (size_t i = 0; i < LENGTH(known_nodes); i++) {
        if (word_list_contains(known_nodes[i].kinds, kind)) {
            return known_nodes[i].members;
        }
    }
    refuse(session, kind);
    return "";
}

static void check(Session *session, Statement *tree, const json_t *node, const json_t *idle_stars) {
    if (!json_is_object(node)) {
        check_list(session, tree, node, idle_stars);
        return;
    }
    const char *members = members_of(session, node);
    note_mentions(&session->region, tree, node);
    const json_t *select = syntax_select(syntax_member(node, "subquery"));
    if (syntax_is(node, "subquery_type", "EXISTS") && !syntax_count(select, "group_sets") &&
        !syntax_member(select, "having")) {
        idle_stars = syntax_member(select, "select_list");
    }
    const char *name = NULL;
    json_t *member = NULL;
    json_object_foreach((json_t *)node, name, member) {
        if (is_unset(member) || word_list_contains("class type alias query_location", name)) {
            continue;
        }
        if (!word_list_contains(members, name)) {
            refuse(session, name);
        } else if (json_is_string(member)) {
            check_value(session, name, json_string_value(member));
        } else if (!syntax_is(node, "class", "CONSTANT") && strcmp(name, "cast_type") != 0) {
            check(session, tree, member, idle_stars); /* literals.c checks those two */
        }
    }
}

static void explain_failure(Session *session, const char *sql, const json_t *root) {
    const char *message = syntax_text(root, "error_message");
    if (!syntax_is(root, "error_type", "parser")) {
        session_refuse(session, "a statement other than a SELECT");
        return;
    }
    size_t position = strtoul(syntax_text(root, "position"), NULL, 10), line = 1;
    for (const char *at = sql; *at && position; at++) { /* it counts characters */
        position -= (*at & 0xc0) != 0x80;
        line += *at == '\n';
    }
    session_fail(session, "line %zu: %s", line, span_shown(span_of(message), 200).text);
}

/* Unlike the C interface, the tree changes between major versions. */
static void check_version(Session *session) {
    const char *version = session_text(session, "SELECT version()");
    if (version && strncmp(version, "v1.", strlen("v1.")) != 0) {
        error_set(&session->error, STATUS_BAD_INPUT,
                  "--sql knows the syntax trees of DuckDB 1.4 and 1.5, and this is %s; build "
                  "without DUCKDB_LIBRARY, and run `make libduckdb`",
                  version);
    }
}

json_t *syntax_parse_all(Session *session, const char *sql) {
    check_version(session);
    /* Three members hold numbers too large for Jansson, which therefore become strings. */
    const char *json = session_text(
        session,
        region_printf(&session->region,
                      "SELECT regexp_replace(json_serialize_sql(%s), "
                      "'\"(query_location|lower|upper)\":(-?\\d+)', '\"\\1\":\"\\2\"', 'g')",
                      sql_string(&session->region, sql)));
    json_t *root = json ? json_loads(json, 0, NULL) : NULL;
    if (!root) {
        session_refuse(session, "a statement nested this deeply, or a number this large");
    } else if (json_is_true(json_object_get(root, "error"))) {
        explain_failure(session, sql, root);
    }
    return root;
}

Statement syntax_parse(Session *session, const char *sql) {
    Statement tree = {.root = syntax_parse_all(session, sql)};
    size_t count = syntax_count(tree.root, "statements");
    if (count != 1) {
        session_fail(session, "it must hold one SELECT, and has %zu statements", count);
    } else {
        const json_t *statement = syntax_item(tree.root, "statements", 0);
        check(session, &tree, statement, NULL);
        tree.select = syntax_select(statement);
    }
    tree.hides_names |= tree.renames && tree.has_star;
    return tree;
}

const char *syntax_without_sought_columns(Session *session, const char *sql) {
    static const char COLUMN[] =
        "\"child\":\\{\"class\":\"COLUMN_REF\"[^{}]*\\},\"comparison_type\"";
    static const char CONSTANT[] =
        "\"child\":{\"class\":\"CONSTANT\",\"type\":\"VALUE_CONSTANT\",\"value\":"
        "{\"type\":{\"id\":\"NULL\"},\"is_null\":true}},\"comparison_type\"";
    const char *changed = session_text(
        session, region_printf(
                     &session->region,
                     "SELECT json_deserialize_sql(regexp_replace(tree, '%1$s', '%2$s', 'g')) FROM "
                     "(SELECT json_serialize_sql(%3$s) AS tree) WHERE regexp_matches(tree, '%1$s')",
                     COLUMN, CONSTANT, sql_string(&session->region, sql)));
    return changed ? changed : sql;
}
