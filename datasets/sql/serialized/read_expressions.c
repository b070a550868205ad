/* Writes bound expressions as SQL again. Every cast in them is explicit, so DuckDB binds that SQL
 * as it did the statement. */
#include "datasets/sql/serialized/reader.h"

#include "kernels/base/numbers.h"

#include <math.h>

const char *read_comparison(PlanReader *reader, const char *kind) {
    static const char *const comparisons[][2] = {
        {"COMPARE_EQUAL", "="},
        {"COMPARE_NOTEQUAL", "<>"},
        {"COMPARE_LESSTHAN", "<"},
        {"COMPARE_LESSTHANOREQUALTO", "<="},
        {"COMPARE_GREATERTHAN", ">"},
        {"COMPARE_GREATERTHANOREQUALTO", ">="},
        {"COMPARE_DISTINCT_FROM", "IS DISTINCT FROM"},
        {"COMPARE_NOT_DISTINCT_FROM", NOT_DISTINCT},
    };
    for (size_t i = 0; i < LENGTH(comparisons); i++) {
        if (strcmp(comparisons[i][0], kind) == 0) {
            return comparisons[i][1];
        }
    }
    session_refuse(reader->session, "the comparison %s", kind);
    return "=";
}

Exprs read_expressions(PlanReader *reader, const Exprs *input, const json_t *list) {
    Exprs exprs = {0};
    for (size_t i = 0; i < json_array_size(list); i++) {
        LIST_ADD_IN(reader->region, &exprs,
                    read_expression(reader, input, json_array_get(list, i)));
    }
    return exprs;
}

SortKeys read_order(PlanReader *reader, const Exprs *input, const json_t *list) {
    SortKeys keys = {0};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *key = json_array_get(list, i);
        LIST_ADD_IN(
            reader->region, &keys,
            {read_expression(reader, input, syntax_member(key, "expression")),
             region_printf(reader->region, "%s NULLS %s",
                           syntax_is(key, "type", "DESCENDING") ? "DESC" : "ASC",
                           strstr(syntax_text(key, "null_order"), "FIRST") ? "FIRST" : "LAST")});
    }
    return keys;
}

static bool is_cast(const json_t *node) {
    return syntax_is(node, "expression_class", "BOUND_CAST") &&
           !json_is_true(syntax_member(node, "try_cast"));
}

static bool has_integer_type(const json_t *node) {
    return word_list_contains("TINYINT SMALLINT INTEGER BIGINT UTINYINT USMALLINT UINTEGER",
                              syntax_text(syntax_member(node, "return_type"), "id"));
}

Expr read_uncast(PlanReader *reader, const Exprs *input, const json_t *node) {
    while (is_cast(node) && has_integer_type(node) &&
           has_integer_type(syntax_member(node, "child"))) {
        node = syntax_member(node, "child");
    }
    return read_expression(reader, input, node);
}

/* A cast that DuckDB adds has the position of its operand, or none. */
static const json_t *as_written(const PlanReader *reader, const json_t *node) {
    while (is_cast(node) && !statement_has_cast_at(reader->source->statement, node)) {
        node = syntax_member(node, "child");
    }
    return node;
}

JoinTest read_test(PlanReader *reader, const Exprs *left, const Exprs *right, const json_t *node,
                   const char *kind) {
    const json_t *operands[] = {syntax_member(node, "left"), syntax_member(node, "right")};
    const json_t *written[] = {as_written(reader, operands[LEFT]),
                               as_written(reader, operands[RIGHT])};
    JoinTest test = {.comparison = read_comparison(reader, kind)};
    if (reader->matches_keys && !strstr(kind, "THAN") &&
        syntax_is(written[LEFT], "type", "BOUND_REF") &&
        syntax_is(written[RIGHT], "type", "BOUND_REF")) {
        test.sides[LEFT] = read_expression(reader, left, written[LEFT]);
        test.sides[RIGHT] = read_expression(reader, right, written[RIGHT]);
        if (joined_columns_match(reader, test.sides)) {
            return test;
        }
    }
    test.sides[LEFT] = read_uncast(reader, left, operands[LEFT]);
    test.sides[RIGHT] = read_uncast(reader, right, operands[RIGHT]);
    return test;
}

static const char *return_type(PlanReader *reader, const json_t *node) {
    return read_type(reader, syntax_member(node, "return_type"));
}

static Expr read_member(PlanReader *reader, const Exprs *input, const json_t *node,
                        const char *name) {
    return read_expression(reader, input, syntax_member(node, name));
}

static Expr read_reference(PlanReader *reader, const Exprs *input, const json_t *node) {
    size_t index = (size_t)syntax_integer(node, "index");
    if (index >= input->count) {
        session_refuse(reader->session, "a plan that reads a column which its input lacks");
        return expr_of_text("NULL", "INTEGER");
    }
    return input->items[index];
}

static Expr read_value(PlanReader *reader, const Exprs *input, const json_t *node) {
    (void)input;
    return read_constant(reader, syntax_member(node, "value"));
}

static Expr read_cast(PlanReader *reader, const Exprs *input, const json_t *node) {
    Expr child = read_member(reader, input, node, "child");
    const char *type = return_type(reader, node);
    Expr cast = EXPR(reader->region, type, is_cast(node) ? "CAST(? AS ?)" : "TRY_CAST(? AS ?)",
                     child, expr_of_text(type, NULL));
    cast.label = statement_has_cast_at(reader->source->statement, node) && child.values.count
                     ? cast.label
                     : child.label;
    cast.accuracy = child.accuracy;
    SqlType number = sql_type_named(type);
    bool is_coarser = pow(10, -number.scale) > child.accuracy.last_place; /* than a round() below */
    bool rounds = number.is_number && is_coarser && sql_type_is_floating(child.type);
    return strcmp(child.type, type) == 0 ? child : rounds ? expr_rounded(cast, number.scale) : cast;
}

static Expr read_compared(PlanReader *reader, const Exprs *input, const json_t *node) {
    JoinTest test = read_test(reader, input, input, node, syntax_text(node, "type"));
    return EXPR(reader->region, "BOOLEAN", "(? ? ?)", test.sides[LEFT],
                expr_of_text(test.comparison, NULL), test.sides[RIGHT]);
}

static Expr read_between(PlanReader *reader, const Exprs *input, const json_t *node) {
    Expr value = read_member(reader, input, node, "input");
    const char *form =
        region_printf(reader->region, "(? >%s ? AND ? <%s ?)",
                      json_is_true(syntax_member(node, "lower_inclusive")) ? "=" : "",
                      json_is_true(syntax_member(node, "upper_inclusive")) ? "=" : "");
    return EXPR(reader->region, "BOOLEAN", form, value, read_member(reader, input, node, "lower"),
                value, read_member(reader, input, node, "upper"));
}

static Expr read_case(PlanReader *reader, const Exprs *input, const json_t *node) {
    Exprs checks = {0};
    for (size_t i = 0; i < syntax_count(node, "case_checks"); i++) {
        const json_t *check = syntax_item(node, "case_checks", i);
        LIST_ADD_IN(reader->region, &checks,
                    EXPR(reader->region, NULL, "WHEN ? THEN ?",
                         read_member(reader, input, check, "when_expr"),
                         read_member(reader, input, check, "then_expr")));
    }
    return EXPR(reader->region, return_type(reader, node), "CASE ? ELSE ? END",
                expr_joined(reader->region, checks, " "),
                read_member(reader, input, node, "else_expr"));
}

static Expr read_unnest(PlanReader *reader, const Exprs *input, const json_t *node) {
    return EXPR(reader->region, return_type(reader, node), "unnest(?)",
                read_member(reader, input, node, "child"));
}

static Expr read_listed(PlanReader *reader, const Exprs *input, const json_t *node) {
    /* The first ? is the first operand, and the second the others. */
    static const struct {
        const char *kind, *form, *between;
    } operators[] = {
        {"CONJUNCTION_AND", "(? AND ?)", " AND "},
        {"CONJUNCTION_OR", "(? OR ?)", " OR "},
        {"COMPARE_IN", "(? IN (?))", ", "},
        {"COMPARE_NOT_IN", "(? NOT IN (?))", ", "},
        {"OPERATOR_COALESCE", "coalesce(?, ?)", ", "},
        {"OPERATOR_NOT", "(NOT ?)", NULL},
        {"OPERATOR_IS_NULL", "(? IS NULL)", NULL},
        {"OPERATOR_IS_NOT_NULL", "(? IS NOT NULL)", NULL},
        {"OPERATOR_TRY", "TRY(?)", NULL},
    };
    Exprs all = read_expressions(reader, input, syntax_member(node, "children"));
    for (size_t i = 0; i < LENGTH(operators) && all.count; i++) {
        if (syntax_is(node, "type", operators[i].kind)) {
            Exprs others = {all.items + 1, .count = all.count - 1};
            return operators[i].between && !others.count
                       ? all.items[0]
                       : EXPR(reader->region,
                              syntax_member(node, "return_type") ? return_type(reader, node)
                                                                 : "BOOLEAN",
                              operators[i].form, all.items[0],
                              expr_joined(reader->region, others, operators[i].between));
        }
    }
    session_refuse(reader->session, "the operator %s", syntax_text(node, "type"));
    return expr_of_text("NULL", "INTEGER");
}

Expr read_expression(PlanReader *reader, const Exprs *input, const json_t *node) {
    static const struct {
        const char *classes;
        Expr (*read)(PlanReader *reader, const Exprs *input, const json_t *node);
    } readers[] = {
        {"BOUND_REF", read_reference},       {"BOUND_CONSTANT", read_value},
        {"BOUND_CAST", read_cast},           {"BOUND_FUNCTION", read_function},
        {"BOUND_COMPARISON", read_compared}, {"BOUND_CONJUNCTION BOUND_OPERATOR", read_listed},
        {"BOUND_BETWEEN", read_between},     {"BOUND_CASE", read_case},
        {"BOUND_WINDOW", read_window},       {"BOUND_UNNEST", read_unnest},
    };
    const char *class = syntax_text(node, "expression_class");
    for (size_t i = 0; i < LENGTH(readers) && !session_failed(reader->session); i++) {
        if (word_list_contains(readers[i].classes, class)) {
            return readers[i].read(reader, input, node);
        }
    }
    session_refuse(reader->session, "an expression of the kind %s", class);
    return expr_of_text("NULL", "INTEGER");
}
