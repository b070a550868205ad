/* Reads the operators that only DuckDB computes, and hands the others to their files. */
#include "datasets/sql/serialized/reader.h"

#include "kernels/base/numbers.h"

#include <ctype.h>

static Relation read_input(PlanReader *reader, const json_t *node) {
    return read_operator(reader, json_child(node, 0));
}

static Relation read_one_row(PlanReader *reader, const json_t *node) {
    (void)node;
    Relation row = {
        .op = logical_add(reader->plan,
                          (LogicalOp){LOGICAL_OTHER, .source = "(SELECT 1)", .has_one_row = true})};
    LIST_ADD_IN(reader->region, &row.outputs, expr_of_text("true", "BOOLEAN"));
    return row;
}

Relation read_nothing(PlanReader *reader) {
    return read_one_row(reader, NULL);
}

static Relation read_empty(PlanReader *reader, const json_t *node) {
    Relation none = {.op = logical_filter(reader->plan, read_nothing(reader).op,
                                          expr_of_text("false", "BOOLEAN"))};
    for (size_t i = 0; i < syntax_count(node, "return_types"); i++) {
        LIST_ADD_IN(reader->region, &none.outputs,
                    expr_cast(reader->region, expr_of_text("NULL", NULL),
                              read_type(reader, syntax_item(node, "return_types", i))));
    }
    return none;
}

/* Each column is a list of its values, and all are unnested side by side. */
static Relation read_values(PlanReader *reader, const json_t *node) {
    Region *region = reader->region;
    Relation input = read_input(reader, node);
    Relation rows = {.op = logical_add(reader->plan, (LogicalOp){LOGICAL_UNNEST, "VALUES",
                                                                 .inputs = {input.op}})};
    for (size_t column = 0; column < syntax_count(node, "expr_types"); column++) {
        Exprs values = {0};
        for (size_t row = 0; row < syntax_count(node, "expressions"); row++) {
            const json_t *value = json_array_get(syntax_item(node, "expressions", row), column);
            LIST_ADD_IN(region, &values, read_expression(reader, &input.outputs, value));
        }
        Expr all = EXPR(region, read_type(reader, syntax_item(node, "expr_types", column)),
                        "unnest([?])", expr_joined(region, values, ", "));
        all.label = region_printf(region, "col%zu", column);
        LIST_ADD_IN(region, &rows.outputs,
                    expr_of_column(
                        region, logical_define(reader->plan, rows.op, (Definition){.expr = all})));
    }
    return rows;
}

static bool is_plain_name(const char *alias) {
    size_t length = 0;
    while (isalnum((unsigned char)alias[length]) || alias[length] == '_') {
        length++;
    }
    return length && !alias[length];
}

static Relation read_projection(PlanReader *reader, const json_t *node) {
    enum { MOST_INLINED_BYTES = 1 << 12 }; /* projections can double an expression at each step */
    Relation relation = read_input(reader, node);
    relation.outputs =
        read_expressions(reader, &relation.outputs, syntax_member(node, "expressions"));
    for (size_t i = 0; i < relation.outputs.count; i++) {
        Expr *output = &relation.outputs.items[i];
        const char *alias = syntax_text(syntax_item(node, "expressions", i), "alias");
        if (!output->column && is_plain_name(alias)) {
            output->label = region_printf(reader->region, "%s", alias);
        }
        if (strlen(output->sql) > MOST_INLINED_BYTES) {
            *output = expr_of_column(reader->region,
                                     logical_compute(reader->plan, &relation.op, *output));
        }
    }
    return relation;
}

/* The place among a filter's conditions of one that makes NOT IN of the mark join below it. */
static size_t find_not_in(const json_t *conditions, const json_t *join, size_t mark) {
    bool is_plain_in = syntax_count(join, "conditions") == 1 &&
                       syntax_is(syntax_item(join, "conditions", 0), "comparison", "COMPARE_EQUAL");
    for (size_t i = 0; is_plain_in && i < json_array_size(conditions); i++) {
        const json_t *condition = json_array_get(conditions, i),
                     *operand = json_child(condition, 0);
        if (syntax_is(condition, "type", "OPERATOR_NOT") &&
            syntax_is(operand, "type", "BOUND_REF") && syntax_integer(operand, "index") == mark) {
            return i;
        }
    }
    return SIZE_MAX;
}

/* Sets `applied` to the condition that needs no filter any more, if there is one. */
static Relation read_filtered(PlanReader *reader, const json_t *node, size_t *applied) {
    const json_t *join = json_child(node, 0);
    if (!reader->plan->uses_ranks || !json_is_operator(join, "COMPARISON_JOIN") ||
        !syntax_is(join, "join_type", "MARK")) {
        return read_input(reader, node);
    }
    Relation left = read_input(reader, join);
    *applied = find_not_in(syntax_member(node, "expressions"), join, left.outputs.count);
    if (*applied == SIZE_MAX) {
        return read_join_of(reader, join, left);
    }
    const Relation inputs[] = {left, read_operator(reader, json_child(join, 1))};
    Relation kept =
        relation_join(reader->plan, JOIN_NOT_IN, inputs, read_condition(reader, inputs, join));
    LIST_ADD_IN(reader->region, &kept.outputs, expr_of_text("false", "BOOLEAN"));
    return kept;
}

static Relation read_filter(PlanReader *reader, const json_t *node) {
    size_t applied = SIZE_MAX;
    Relation relation = read_filtered(reader, node, &applied);
    Exprs others = {0};
    for (size_t i = 0; i < syntax_count(node, "expressions"); i++) {
        const json_t *json = syntax_item(node, "expressions", i);
        if (syntax_is(json, "type", "OPERATOR_IS_NOT_NULL")) {
            relation.op =
                logical_filter_nulls(reader->plan, relation.op,
                                     read_uncast(reader, &relation.outputs, json_child(json, 0)));
        } else if (i != applied) {
            LIST_ADD_IN(reader->region, &others, read_expression(reader, &relation.outputs, json));
        }
    }
    if (others.count) {
        relation.op =
            logical_filter(reader->plan, relation.op, expr_joined(reader->region, others, " AND "));
    }
    return relation;
}

/* A window or UNNEST puts out its input's columns, and then its own. */
static Relation read_additions(PlanReader *reader, const json_t *node) {
    Region *region = reader->region;
    bool is_window = json_is_operator(node, "WINDOW");
    Relation input = read_input(reader, node);
    if (is_window) {
        relation_sort(reader->plan, &input);
    }
    Relation relation = {
        .order = is_window ? (SortKeys){0} : input.order,
        .op = logical_add(reader->plan,
                          (LogicalOp){is_window ? LOGICAL_OTHER : LOGICAL_UNNEST,
                                      is_window ? "window" : "unnest", .inputs = {input.op}})};
    Exprs added = read_expressions(reader, &input.outputs, syntax_member(node, "expressions"));
    relation.outputs = exprs_concatenated(region, input.outputs, (Exprs){0});
    for (size_t i = 0; i < added.count; i++) {
        const LogicalColumn *column =
            logical_define(reader->plan, relation.op, (Definition){.expr = added.items[i]});
        LIST_ADD_IN(region, &relation.outputs, expr_of_column(region, column));
    }
    return relation;
}

/* The ranks keep no order, so in their plan the rows are sorted only where it is used. */
static Relation read_sort(PlanReader *reader, const json_t *node) {
    Relation relation = read_input(reader, node);
    relation.order = read_order(reader, &relation.outputs, syntax_member(node, "orders"));
    if (!reader->plan->uses_ranks) {
        relation_sort(reader->plan, &relation);
    }
    return relation;
}

static const char *read_count(PlanReader *reader, const json_t *count, const char *keyword) {
    if (syntax_is(count, "type", "CONSTANT_VALUE")) {
        return region_printf(
            reader->region, " %s %s", keyword,
            sql_decimal(reader->region, syntax_integer(count, "constant_integer"), 0));
    }
    if (syntax_is(count, "type", "CONSTANT_PERCENTAGE")) {
        return region_printf(reader->region, " %s %.17g PERCENT", keyword,
                             json_number_value(syntax_member(count, "constant_percentage")));
    }
    if (!syntax_is(count, "type", "UNSET")) {
        session_refuse(reader->session, "a %s that is no constant", keyword);
    }
    return "";
}

/* Ties are broken by the outputs, so that the rows do not depend on the nodes that made them. */
static Relation read_limit(PlanReader *reader, const json_t *node) {
    Relation relation = read_input(reader, node);
    for (size_t i = 0; i < relation.order.count; i++) {
        read_check_order(reader, &relation.order.items[i].expr);
    }
    bool is_in_file_order = !relation.order.count && logical_is_scan(relation.op);
    if (node == reader->last_limit) {
        reader->plan->breaks_ties = !is_in_file_order;
    } else {
        reader->plan->varying_step = "LIMIT in a subquery";
    }
    Expr order =
        is_in_file_order ? expr_of_text("", NULL) : relation_total_order(reader->region, &relation);
    Expr clauses =
        EXPR(reader->region, NULL, "???", order,
             expr_of_text(read_count(reader, syntax_member(node, "limit_val"), "LIMIT"), NULL),
             expr_of_text(read_count(reader, syntax_member(node, "offset_val"), "OFFSET"), NULL));
    relation.op =
        logical_add(reader->plan, (LogicalOp){LOGICAL_OTHER,
                                              relation.order.count ? "sort and limit" : "limit",
                                              {relation.op},
                                              .clauses = clauses});
    return relation;
}

Relation read_operator(PlanReader *reader, const json_t *node) {
    static const struct {
        const char *kinds;
        Relation (*read)(PlanReader *reader, const json_t *node);
    } readers[] = {
        {"GET", read_get},
        {"PROJECTION", read_projection},
        {"FILTER", read_filter},
        {"COMPARISON_JOIN ANY_JOIN ASOF_JOIN CROSS_PRODUCT", read_join},
        {"AGGREGATE_AND_GROUP_BY", read_aggregate},
        {"DISTINCT", read_distinct},
        {"UNION INTERSECT EXCEPT", read_set_operation},
        {"MATERIALIZED_CTE", read_with},
        {"CTE_REF", read_with_reference},
        {"DELIM_JOIN", read_delim_join},
        {"DELIM_GET", read_delim_get},
        {"WINDOW UNNEST", read_additions},
        {"ORDER_BY", read_sort},
        {"LIMIT", read_limit},
        {"EXPRESSION_GET", read_values},
        {"DUMMY_SCAN", read_one_row},
        {"EMPTY_RESULT", read_empty},
    };
    for (size_t i = 0; i < LENGTH(readers) && !session_failed(reader->session); i++) {
        if (json_is_operator(node, readers[i].kinds)) {
            return readers[i].read(reader, node);
        }
    }
    session_refuse(reader->session, "a plan with the step %s", syntax_text(node, "type"));
    return read_nothing(reader);
}
