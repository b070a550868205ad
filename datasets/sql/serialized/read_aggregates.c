/* Reads a GROUP BY. The ranks run it if they have all its functions. */
#include "datasets/sql/serialized/reader.h"

#include <math.h>
#include <stdlib.h>

/* The ranks add integers, in any order, so a sum of floating-point numbers is made in fixed point:
 * each is multiplied by a power of two that leaves it no fraction. Returns false if the sum might
 * then not fit, or if some number is not finite. */
static bool find_fixed_point(LogicalPlan *plan, LogicalOp *input, Expr number, int *exponent,
                             double *largest) {
    enum { SIGNIFICAND_BITS = 53, SUM_BITS = 122, MOST_EXPONENT = 900 };
    Expr ends = EXPR(plan->region, NULL,
                     "concat_ws(' ', coalesce(min(abs(?)) FILTER (? <> 0), 1), "
                     "coalesce(max(abs(?)), 0), count(*))",
                     number, number, number);
    const char *text =
        session_text(plan->session, logical_statement(plan, input, ends, expr_of_text("", NULL)));
    char *rest = NULL;
    double least = strtod(text ? text : "nan", &rest);
    *largest = strtod(rest, &rest);
    if (!isfinite(least) || !isfinite(*largest)) {
        return false;
    }
    plan->largest_summed = fmax(plan->largest_summed, *largest);
    *exponent = SIGNIFICAND_BITS - ilogb(least);
    return abs(*exponent) < MOST_EXPONENT &&
           ldexp(*largest * strtod(rest, NULL), *exponent) < ldexp(1, SUM_BITS);
}

/* An aggregate as the ranks would run it. */
typedef struct {
    Expr call; /* as DuckDB would */
    Definition definition;
    Expr argument; /* none for count(*) */
    bool is_fixed_point;
    int exponent;
} AggregateCall;

static bool choose_fixed_point(PlanReader *reader, LogicalOp *input, AggregateCall *own) {
    Region *region = reader->region;
    double largest = 0;
    own->is_fixed_point =
        find_fixed_point(reader->plan, input, own->argument, &own->exponent, &largest);
    /* It may be computed on rows that a join will drop, and those may have any value. */
    const char *form = region_printf(
        region, "TRY_CAST(CASE WHEN abs(?) <= %.17e THEN ? * pow(2, %d) END AS HUGEINT)",
        2 * largest, own->exponent);
    const char *label = own->argument.label;
    own->argument = EXPR(region, "HUGEINT", form, own->argument, own->argument);
    own->argument.label = label;
    return own->is_fixed_point;
}

/* DuckDB averages numbers of up to 16 bits in a double, and others in a long double. */
static bool is_short(const json_t *argument) {
    const json_t *type = syntax_member(argument, "return_type");
    return syntax_is(type, "id", "SMALLINT") ||
           (syntax_is(type, "id", "DECIMAL") &&
            syntax_integer(syntax_member(type, "type_info"), "width") <= 4);
}

/* FILTER becomes part of the argument, since aggregates skip NULLs. */
static Expr read_argument(PlanReader *reader, const Exprs *input, const json_t *node) {
    const json_t *filter = syntax_member(node, "filter"), *child = json_child(node, 0);
    Expr value = child ? read_uncast(reader, input, child) : expr_of_text("true", "BOOLEAN");
    return filter  ? EXPR(reader->region, value.type, "CASE WHEN ? THEN ? END",
                          read_expression(reader, input, filter), value)
           : child ? value
                   : (Expr){0};
}

/* Returns whether the ranks have the function. */
static bool choose_function(PlanReader *reader, const Relation *input, const json_t *node,
                            AggregateCall *own) {
    const char *name = json_function(node);
    bool is_distinct = syntax_is(node, "aggregate_type", "DISTINCT");
    Definition *definition = &own->definition;
    if (syntax_count(node, "children") > 1) {
        return false;
    }
    own->argument = read_argument(reader, &input->outputs, node);
    if (word_list_contains("count count_star", name)) {
        definition->function = !own->argument.sql ? FUNCTION_COUNT_ROWS
                               : is_distinct      ? FUNCTION_COUNT_DISTINCT
                                                  : FUNCTION_COUNT;
        return true;
    }
    if (word_list_contains("min max", name)) {
        definition->function = strcmp(name, "min") == 0 ? FUNCTION_MIN : FUNCTION_MAX;
        return true;
    }
    if (!word_list_contains("sum avg mean", name) || is_distinct || !own->argument.sql) {
        return false;
    }
    definition->function = FUNCTION_SUM;
    definition->is_average = strcmp(name, "sum") != 0;
    definition->divides_in_double = is_short(json_child(node, 0));
    return sql_type_is_floating(own->argument.type) ? choose_fixed_point(reader, input->op, own)
                                                    : sql_type_named(own->argument.type).is_number;
}

static Expr define_on_ranks(LogicalPlan *plan, LogicalOp *op, AggregateCall own) {
    static const char *const forms[FUNCTIONS] = {"count(*)", "count(?)", "count(DISTINCT ?)",
                                                 "sum(?)",   "min(?)",   "max(?)"};
    Region *region = plan->region;
    Definition definition = own.definition;
    if (own.argument.sql) {
        definition.argument = logical_compute(plan, &op->inputs[LEFT], own.argument);
        own.argument = expr_of_column(region, definition.argument);
    }
    definition.expr =
        EXPR(region, own.is_fixed_point && !definition.is_average ? "HUGEINT" : own.call.type,
             definition.is_average ? "avg(?)" : forms[definition.function], own.argument);
    definition.expr.accuracy = own.call.accuracy;
    definition.expr.column = definition.function > FUNCTION_SUM ? definition.argument : NULL;
    Expr result = expr_of_column(region, logical_define(plan, op, definition));
    if (own.is_fixed_point) {
        result = EXPR(region, "DOUBLE",
                      region_printf(region, "(?::DOUBLE * pow(2, %d))", -own.exponent), result);
        result.label = definition.expr.label;
    }
    return result;
}

static Counts read_sets(PlanReader *reader, const json_t *node) {
    Counts sets = {0};
    size_t count = syntax_count(node, "grouping_sets");
    if (count > MAX_GROUPING_SETS ||
        (count > 1 && syntax_count(node, "groups") > MAX_GROUP_COLUMNS)) {
        session_refuse(reader->session, "more than %d grouping sets, or %d columns in them",
                       MAX_GROUPING_SETS, MAX_GROUP_COLUMNS);
    }
    for (size_t set = 0; count > 1 && set < count && !session_failed(reader->session); set++) {
        const json_t *members = syntax_item(node, "grouping_sets", set);
        uint64_t bits = 0;
        for (size_t i = 0; i < json_array_size(members); i++) {
            bits |= (uint64_t)1 << json_integer_value(json_array_get(members, i));
        }
        LIST_ADD_IN(reader->region, &sets, bits);
    }
    return sets;
}

/* GROUPING() of these groups for each set, or of them all: a bit for each that the set leaves out.
 */
static Expr list_groupings(Region *region, const LogicalOp *op, const json_t *groups) {
    size_t count = groups ? json_array_size(groups) : op->groups.count;
    Text list = {0};
    for (size_t set = 0; set < op->sets.count; set++) {
        uint64_t bits = 0;
        for (size_t i = 0; i < count; i++) {
            size_t group = groups ? (size_t)json_integer_value(json_array_get(groups, i)) : i;
            bits = bits << 1 | (~op->sets.items[set] >> group & 1);
        }
        text_printf(&list, "%s%zu", set ? ", " : "", (size_t)bits);
    }
    return expr_of_text(region_printf(region, "[%s]", region_text(region, &list)), NULL);
}

static Expr read_grouping(LogicalPlan *plan, LogicalOp *op, Exprs groups, const json_t *listed) {
    Region *region = plan->region;
    if (!op->sets.count) {
        return expr_cast(region, expr_of_text("0", NULL), "BIGINT");
    }
    if (!op->set_number) {
        Expr number = EXPR(region, "BIGINT", "list_position(?, grouping(?)) - 1",
                           list_groupings(region, op, NULL), expr_joined(region, groups, ", "));
        number.label = "the grouping set";
        op->set_number = logical_define(plan, op, (Definition){.expr = number});
    }
    Expr grouping = EXPR(region, "BIGINT", "(?[? + 1])::BIGINT", list_groupings(region, op, listed),
                         expr_of_column(region, op->set_number));
    grouping.label = "grouping()";
    return grouping;
}

Relation read_aggregate(PlanReader *reader, const json_t *node) {
    Region *region = reader->region;
    LogicalPlan *plan = reader->plan;
    Relation input = read_operator(reader, json_child(node, 0));
    size_t count = syntax_count(node, "expressions");
    AggregateCall *calls = region_new(region, count * sizeof *calls);
    bool is_on_ranks = plan->uses_ranks;
    for (size_t i = 0; i < count; i++) {
        const json_t *call = syntax_item(node, "expressions", i);
        calls[i].call = read_aggregate_call(reader, &input.outputs, call);
        is_on_ranks = is_on_ranks && choose_function(reader, &input, call, &calls[i]);
    }
    if (!is_on_ranks) {
        relation_sort(plan, &input);
    }
    Exprs groups = read_expressions(reader, &input.outputs, syntax_member(node, "groups"));
    Relation grouped = logical_group(plan, input.op, groups, read_sets(reader, node));
    groups = exprs_concatenated(region, grouped.outputs, (Exprs){0});
    grouped.op->is_on_ranks = is_on_ranks;
    for (size_t i = 0; i < count; i++) {
        const json_t *call = syntax_item(node, "expressions", i);
        /* The least of a column's values is still one of them, to be matched as they are. */
        if (word_list_contains("min max", syntax_text(call, "name")) &&
            syntax_count(call, "children") == 1) {
            calls[i].call.column =
                read_expression(reader, &input.outputs, json_child(call, 0)).column;
        }
        LIST_ADD_IN(region, &grouped.outputs,
                    is_on_ranks ? define_on_ranks(plan, grouped.op, calls[i])
                                : expr_of_column(
                                      region, logical_define(plan, grouped.op,
                                                             (Definition){.expr = calls[i].call})));
    }
    for (size_t i = 0; i < syntax_count(node, "grouping_functions"); i++) {
        LIST_ADD_IN(
            region, &grouped.outputs,
            read_grouping(plan, grouped.op, groups, syntax_item(node, "grouping_functions", i)));
    }
    return grouped;
}
