#include "datasets/sql/rewriting.h"

#include <stdio.h>
#include <strings.h>

/* DuckDB writes 1e3 as 1000.0, which it reads as a decimal. It puts no parentheses around joins, so
 * only the outermost cross joins may be commas, which bind less tightly. */
static void spell_out(json_t *node) {
    for (size_t i = 0; i < json_array_size(node); i++) {
        spell_out(json_array_get(node, i));
    }
    const char *name = NULL;
    json_t *member = NULL;
    json_object_foreach(node, name, member) {
        spell_out(member);
    }
    if (syntax_is(node, "type", "JOIN")) {
        json_object_set_new(node, "is_implicit", json_false());
    }
    for (json_t *from = json_object_get(node, "from_table");
         syntax_is(from, "ref_type", "CROSS") && !*syntax_text(from, "alias");
         from = json_object_get(from, "left")) {
        json_object_set_new(from, "is_implicit", json_true());
    }
    json_t *value = json_object_get(node, "value"), *type = json_object_get(value, "type");
    if (syntax_is(node, "class", "CONSTANT") && syntax_is(type, "id", "DOUBLE")) {
        char digits[32];
        snprintf(digits, sizeof digits, "%.17g",
                 json_number_value(json_object_get(value, "value")));
        json_object_update_new(
            node, json_pack("{s:s, s:s, s:O, s:{s:s, s:s, s:{s:{s:s}, s:b, s:s}}}", "class", "CAST",
                            "type", "OPERATOR_CAST", "cast_type", type, "child", "class",
                            "CONSTANT", "type", "VALUE_CONSTANT", "value", "type", "id", "VARCHAR",
                            "is_null", 0, "value", digits));
    }
}

/* Whether the tree that was read back has all that was meant. It may have more members. */
static bool has_all_of(const json_t *read, const json_t *meant) {
    if (!json_is_array(meant) && !json_is_object(meant)) {
        return json_equal(read, meant);
    }
    bool has = json_array_size(read) == json_array_size(meant);
    for (size_t i = 0; has && i < json_array_size(meant); i++) {
        has = has_all_of(json_array_get(read, i), json_array_get(meant, i));
    }
    const char *name = NULL;
    json_t *member = NULL;
    json_object_foreach((json_t *)meant, name, member) {
        has = has && (word_list_contains("query_location is_implicit", name) ||
                      has_all_of(json_object_get(read, name), member));
    }
    return has;
}

/* Releases the tree. Returns `sql` if DuckDB writes a statement that means something else. */
static const char *write_sql(Session *session, json_t *root, const char *sql) {
    Region *region = &session->region;
    spell_out(root);
    const char *json = region_keep(region, json_dumps(root, JSON_COMPACT));
    const char *changed = session_text(
        session,
        region_printf(region,
                      "SELECT json_deserialize_sql(regexp_replace(%s, "
                      "'\"(query_location|lower|upper)\":\"(-?\\d+)\"', '\"\\1\":\\2', 'g'))",
                      sql_string(region, json ? json : "")));
    json_t *read = syntax_load(session, region_printf(region, "json_serialize_sql(%s)",
                                                      sql_string(region, changed ? changed : "")));
    bool is_faithful = has_all_of(read, root);
    json_decref(read);
    json_decref(root);
    return is_faithful ? changed : sql;
}

/* The parts of a tree of inner joins. The arrays hold references. */
typedef struct {
    json_t *items, *conditions;
} InnerJoin;

static bool is_plain_join(const json_t *from) {
    return syntax_is(from, "type", "JOIN") && !*syntax_text(from, "alias") &&
           !syntax_count(from, "using_columns") &&
           word_list_contains("REGULAR CROSS", syntax_text(from, "ref_type"));
}

static void flatten(json_t *from, InnerJoin *join) {
    if (is_plain_join(from) && syntax_is(from, "join_type", "INNER")) {
        flatten(json_object_get(from, "left"), join);
        flatten(json_object_get(from, "right"), join);
        json_t *condition = json_object_get(from, "condition");
        if (syntax_is(condition, "type", "CONJUNCTION_AND")) {
            json_array_extend(join->conditions, json_object_get(condition, "children"));
        } else if (json_is_object(condition)) {
            json_array_append(join->conditions, condition);
        }
    } else {
        json_array_append(join->items, from);
    }
}

/* A subquery may refer to the items before it, so only tables move, and only forward. */
static bool comes_before(const json_t *a, const json_t *b) {
    if (!syntax_is(a, "type", "BASE_TABLE") || !syntax_is(b, "type", "BASE_TABLE")) {
        return syntax_is(a, "type", "BASE_TABLE");
    }
    int order = strcasecmp(syntax_text(a, "table_name"), syntax_text(b, "table_name"));
    return (order ? order : strcasecmp(syntax_text(a, "alias"), syntax_text(b, "alias"))) < 0;
}

static json_t *join_of(json_t *left, json_t *right, json_t *condition) {
    return json_pack("{s:s, s:o, s:o, s:o?, s:s, s:s}", "type", "JOIN", "left", left, "right",
                     right, "condition", condition, "join_type", "INNER", "ref_type",
                     condition ? "REGULAR" : "CROSS");
}

static json_t *conjunction_of(json_t *conditions) {
    return json_array_size(conditions) < 2
               ? json_incref(json_array_get(conditions, 0))
               : json_pack("{s:s, s:s, s:O}", "class", "CONJUNCTION", "type", "CONJUNCTION_AND",
                           "children", conditions);
}

/* Returns a new reference to the same FROM clause, as cross products under one condition. */
static json_t *sort_tables(json_t *from) {
    InnerJoin join = {json_array(), json_array()};
    flatten(from, &join);
    json_t *sorted = NULL;
    while (json_array_size(join.items)) {
        size_t first = 0;
        for (size_t i = 1; i < json_array_size(join.items); i++) {
            first = comes_before(json_array_get(join.items, i), json_array_get(join.items, first))
                        ? i
                        : first;
        }
        json_t *item = json_incref(json_array_get(join.items, first));
        json_array_remove(join.items, first);
        if (is_plain_join(item)) {
            json_object_set_new(item, "left", sort_tables(json_object_get(item, "left")));
            json_object_set_new(item, "right", sort_tables(json_object_get(item, "right")));
        }
        json_t *all = json_array_size(join.items) ? NULL : conjunction_of(join.conditions);
        sorted = sorted ? join_of(sorted, item, all) : item;
    }
    json_decref(join.items);
    json_decref(join.conditions);
    return sorted;
}

/* Adds a copy of the star for each table in turn. Returns false if that would mean something else.
 */
static bool spell_out_star(const json_t *star, const json_t *from, json_t *list) {
    if (is_plain_join(from)) {
        return spell_out_star(star, syntax_member(from, "left"), list) &&
               (word_list_contains("SEMI ANTI", syntax_text(from, "join_type")) ||
                spell_out_star(star, syntax_member(from, "right"), list));
    }
    const char *name = syntax_table_alias(from);
    json_t *own = json_deep_copy(star);
    json_object_set_new(own, "relation_name", json_string(name));
    json_array_append_new(list, own);
    return *name && !syntax_count(star, "exclude_list") &&
           !syntax_count(star, "qualified_exclude_list") && !syntax_count(star, "replace_list") &&
           !syntax_count(star, "rename_list");
}

static bool has_only_tables(const json_t *from) {
    return syntax_is(from, "type", "JOIN") ? has_only_tables(syntax_member(from, "left")) &&
                                                 has_only_tables(syntax_member(from, "right"))
                                           : syntax_is(from, "type", "BASE_TABLE");
}

/* Returns whether it has joins, which it then sorts. In an expression, a table that moved before a
 * subquery could take over a name that meant an outer column. */
static bool sort_select(json_t *select, bool is_in_expression) {
    json_t *from = json_object_get(select, "from_table"), *list = json_array();
    bool can_sort = is_plain_join(from) && (!is_in_expression || has_only_tables(from));
    for (size_t i = 0; can_sort && i < syntax_count(select, "select_list"); i++) {
        json_t *item = json_array_get(json_object_get(select, "select_list"), i);
        if (syntax_is(item, "class", "STAR") && !*syntax_text(item, "relation_name")) {
            can_sort = spell_out_star(item, from, list);
        } else {
            json_array_append(list, item);
        }
    }
    if (can_sort) {
        json_object_set(select, "select_list", list);
        json_object_set_new(select, "from_table", sort_tables(from));
    }
    json_decref(list);
    return can_sort;
}

static bool sort_all(json_t *node, bool is_in_expression) {
    is_in_expression |= syntax_is(node, "class", "SUBQUERY");
    bool has_sorted = false;
    for (size_t i = 0; i < json_array_size(node); i++) {
        has_sorted |= sort_all(json_array_get(node, i), is_in_expression);
    }
    const char *name = NULL;
    json_t *member = NULL;
    json_object_foreach(node, name, member) {
        has_sorted |= sort_all(member, is_in_expression);
    }
    return (syntax_is(node, "type", "SELECT_NODE") && sort_select(node, is_in_expression)) ||
           has_sorted;
}

const char *rewrite_table_order(Session *session, const char *sql) {
    json_t *root = syntax_parse_all(session, sql);
    if (sort_all(root, false)) {
        return write_sql(session, root, sql);
    }
    json_decref(root);
    return sql;
}

static json_t *order_by_position(size_t position) {
    return json_pack("{s:s, s:s, s:{s:s, s:s, s:{s:{s:s}, s:b, s:I}}}", "type", "ASCENDING",
                     "null_order", "ORDER_DEFAULT", "expression", "class", "CONSTANT", "type",
                     "VALUE_CONSTANT", "value", "type", "id", "INTEGER", "is_null", 0, "value",
                     (json_int_t)position);
}

const char *rewrite_ties_broken(Session *session, const char *sql, size_t outputs, bool is_sorted) {
    json_t *root = syntax_parse_all(session, sql);
    json_t *modifiers =
        json_object_get(syntax_select(syntax_item(root, "statements", 0)), "modifiers");
    size_t place = syntax_is(json_array_get(modifiers, 0), "type", "DISTINCT_MODIFIER");
    if (!syntax_is(json_array_get(modifiers, place), "type", "ORDER_MODIFIER")) {
        if (is_sorted) {
            json_decref(root);
            return sql;
        }
        json_array_insert_new(modifiers, place,
                              json_pack("{s:s, s:[]}", "type", "ORDER_MODIFIER", "orders"));
    }
    json_t *orders = json_object_get(json_array_get(modifiers, place), "orders");
    for (size_t position = 1; position <= outputs; position++) {
        json_array_append_new(orders, order_by_position(position));
    }
    return write_sql(session, root, sql);
}

const char *rewrite_without_sought_columns(Session *session, const char *sql) {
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
