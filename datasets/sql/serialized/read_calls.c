/* Writes calls of scalar, aggregate and window functions as SQL. */
#include "datasets/sql/serialized/reader.h"

#include "datasets/values/vocabulary.h"

#include <ctype.h>

static Expr read_quantiles(PlanReader *reader, const json_t *node, const json_t *data) {
    Region *region = reader->region;
    Exprs all = {0};
    for (size_t i = 0; i < syntax_count(data, "quantiles"); i++) {
        const json_t *item = syntax_item(data, "quantiles", i);
        Expr quantile =
            json_is_object(item)
                ? read_constant(reader, item)
                : expr_of_text(region_printf(region, "%.9g", json_number_value(item)), NULL);
        LIST_ADD_IN(
            region, &all,
            EXPR(region, NULL, json_is_true(syntax_member(data, "desc")) ? "-?" : "?", quantile));
    }
    bool is_list = syntax_is(syntax_item(node, "original_arguments", 1), "id", "LIST");
    return EXPR(region, NULL, is_list ? "[?]" : "?", expr_joined(region, all, ", "));
}

/* Some functions take a constant argument out of the call when they are bound. */
static Exprs read_arguments(PlanReader *reader, const Exprs *input, const json_t *node) {
    Region *region = reader->region;
    const json_t *data = syntax_member(node, "function_data");
    Exprs all = read_expressions(reader, input, syntax_member(node, "children"));
    size_t written = syntax_count(node, "original_arguments");
    if (all.count < written && syntax_member(data, "separator")) {
        LIST_ADD_IN(region, &all,
                    expr_of_text(sql_string(region, syntax_text(data, "separator")), NULL));
    } else if (all.count < written && syntax_member(data, "quantiles")) {
        LIST_ADD_IN(region, &all, read_quantiles(reader, node, data));
    }
    if (all.count < written || syntax_member(data, "lambda_expr")) {
        session_refuse(reader->session, "the function %s", syntax_text(node, "name"));
    }
    return all;
}

/* A name is quoted because some are keywords. The cast keeps the type of a decimal's arithmetic. */
Expr read_function(PlanReader *reader, const Exprs *input, const json_t *node) {
    Region *region = reader->region;
    const char *name = syntax_text(node, "name");
    Exprs arguments = read_arguments(reader, input, node);
    Expr callee = {sql_name(region, strcmp(name, "struct_pack") == 0 ? "row" : name),
                   .label = region_printf(region, "%s", name),
                   .is_volatile = strcmp(name, "error") == 0};
    Expr call = EXPR(region, NULL, "?(?)", callee, expr_joined(region, arguments, ", "));
    if (strstr(name, SESSION_FUNCTION) == name && arguments.count) {
        call.label = arguments.items->label;
    } else if (!isalpha((unsigned char)*name) && arguments.count == 2) {
        call.label =
            EXPR(region, NULL, "(? ? ?)", arguments.items[0], callee, arguments.items[1]).label;
    }
    call = expr_cast(region, call, read_type(reader, syntax_member(node, "return_type")));
    Wide decimals = syntax_integer(syntax_member(json_child(node, 1), "value"), "value");
    return word_list_contains("round trunc floor ceil ceiling", name)
               ? expr_rounded(call, (int)decimals)
               : call;
}

static void note_order_dependence(PlanReader *reader, const char *name) {
    if (span_matches_any(span_of(name),
                         "first*|last*|any_value|arbitrary|list|array_agg|string_agg|"
                         "group_concat|listagg|arg*|*_by|mode|approx*|reservoir*|"
                         "row_number|ntile|lead|lag|nth_value")) {
        reader->plan->varying_step = region_printf(reader->region, "%s()", name);
    }
}

/* Whether an aggregate adds or multiplies floating-point numbers. */
static bool is_inexact(const char *name, Exprs arguments) {
    return span_matches_any(span_of(name), "stddev*|var*|covar*|corr|regr*|sem|skewness|kurtosis*|"
                                           "product|entropy|fsum|favg|*kahan*") ||
           (word_list_contains("sum avg mean", name) && arguments.count &&
            sql_type_is_floating(arguments.items->type));
}

/* NAME(DISTINCT arguments ORDER BY keys) FILTER (WHERE condition), with the parts that it has. */
static Expr write_call(PlanReader *reader, const Exprs *input, const json_t *node, const char *name,
                       Exprs arguments, const json_t *order) {
    Region *region = reader->region;
    const json_t *filter =
        syntax_member(node, syntax_member(node, "filter") ? "filter" : "filter_expr");
    bool is_distinct = syntax_is(node, "aggregate_type", "DISTINCT") ||
                       json_is_true(syntax_member(node, "distinct"));
    const char *form =
        region_printf(region, "?(%s??%s)", is_distinct ? "DISTINCT " : "",
                      json_is_true(syntax_member(node, "ignore_nulls")) ? " IGNORE NULLS" : "");
    Expr call = EXPR(region, read_type(reader, syntax_member(node, "return_type")), form,
                     {sql_name(region, name), .label = region_printf(region, "%s", name)},
                     expr_joined(region, arguments, ", "),
                     expr_of_order(region, read_order(reader, input, order)));
    call.accuracy.is_inexact |= is_inexact(name, arguments);
    call.accuracy.is_inexact &= strcmp(name, "count") != 0;
    reader->plan->has_inexact |= call.accuracy.is_inexact;
    return filter ? EXPR(region, call.type, "? FILTER (WHERE ?)", call,
                         read_expression(reader, input, filter))
                  : call;
}

Expr read_aggregate_call(PlanReader *reader, const Exprs *input, const json_t *node) {
    const char *name = json_function(node);
    Exprs arguments = read_arguments(reader, input, node);
    if (word_list_contains("min max", name) && arguments.count) {
        read_check_order(reader, arguments.items);
    }
    /* DuckDB adds a first() to every scalar subquery, so any other is the likelier cause. */
    if (!reader->plan->varying_step || strcmp(name, "first") != 0) {
        note_order_dependence(reader, name);
    }
    return write_call(reader, input, node, name, arguments,
                      syntax_member(syntax_member(node, "order_bys"), "orders"));
}

/* In RANGE, DuckDB has turned a distance into the sort key plus or minus that. */
static Expr read_boundary(PlanReader *reader, const Exprs *input, const char *kind,
                          const json_t *distance) {
    const char *direction = strstr(kind, "PRECEDING") ? "PRECEDING" : "FOLLOWING";
    if (strstr(kind, "EXPR") != kind) {
        return expr_of_text(strstr(kind, "CURRENT")
                                ? "CURRENT ROW"
                                : region_printf(reader->region, "UNBOUNDED %s", direction),
                            NULL);
    }
    while (strstr(kind, "RANGE") && syntax_is(distance, "type", "OPERATOR_CAST")) {
        distance = syntax_member(distance, "child");
    }
    if (strstr(kind, "RANGE")) {
        distance = word_list_contains("+ -", syntax_text(distance, "name"))
                       ? json_child(distance, 1)
                       : NULL;
    }
    return EXPR(reader->region, NULL, "? ?",
                distance ? read_expression(reader, input, distance) : expr_of_text("0", NULL),
                expr_of_text(direction, NULL));
}

static Expr read_frame(PlanReader *reader, const Exprs *input, const json_t *node) {
    const char *start = syntax_text(node, "start"), *end = syntax_text(node, "end");
    const char *exclusion = syntax_text(node, "exclude_clause");
    const char *unit = strstr(start, "RANGE") || strstr(end, "RANGE")     ? "RANGE"
                       : strstr(start, "GROUPS") || strstr(end, "GROUPS") ? "GROUPS"
                                                                          : "ROWS";
    if (strstr(start, "ROWS") || strstr(end, "ROWS")) {
        reader->plan->varying_step = "a window of ROWS";
    }
    const char *form = region_printf(reader->region, "%s BETWEEN ? AND ? EXCLUDE %s", unit,
                                     word_list_contains("GROUP TIES", exclusion) ? exclusion
                                     : strcmp(exclusion, "CURRENT_ROW") == 0     ? "CURRENT ROW"
                                                                                 : "NO OTHERS");
    return EXPR(reader->region, NULL, form,
                read_boundary(reader, input, start, syntax_member(node, "start_expr")),
                read_boundary(reader, input, end, syntax_member(node, "end_expr")));
}

Expr read_window(PlanReader *reader, const Exprs *input, const json_t *node) {
    Region *region = reader->region;
    const char *name = syntax_is(node, "type", "WINDOW_AGGREGATE") ? syntax_text(node, "name")
                       : syntax_is(node, "type", "WINDOW_RANK_DENSE")
                           ? "dense_rank"
                           : syntax_text(node, "type") + strlen("WINDOW_");
    char *lower = region_printf(region, "%s", name);
    for (char *letter = lower; *letter; letter++) {
        *letter = (char)tolower((unsigned char)*letter);
    }
    note_order_dependence(reader, lower);
    Exprs arguments = read_arguments(reader, input, node);
    static const char *const more[] = {"offset_expr", "default_expr"};
    for (size_t i = 0; i < 2 && syntax_member(node, more[i]); i++) {
        LIST_ADD_IN(region, &arguments,
                    read_expression(reader, input, syntax_member(node, more[i])));
    }
    Expr call =
        write_call(reader, input, node, lower, arguments, syntax_member(node, "arg_orders"));
    Exprs partitions = read_expressions(reader, input, syntax_member(node, "partitions"));
    Expr window =
        EXPR(region, call.type, partitions.count ? "? OVER (PARTITION BY ?? ?)" : "? OVER (?? ?)",
             call, expr_joined(region, partitions, ", "),
             expr_of_order(region, read_order(reader, input, syntax_member(node, "orders"))),
             read_frame(reader, input, node));
    window.label = call.label;
    return window;
}
