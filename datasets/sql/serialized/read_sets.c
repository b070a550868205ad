/* Reads DISTINCT and the set operations, which become groupings and semi joins. */
#include "datasets/sql/serialized/reader.h"

static Relation distinct_rows(LogicalPlan *plan, Relation rows) {
    return logical_group(plan, rows.op, rows.outputs, (Counts){0});
}

static bool has_every_column(const json_t *targets, size_t count) {
    bool has = json_array_size(targets) == count;
    for (size_t i = 0; has && i < count; i++) {
        const json_t *target = json_array_get(targets, i);
        has = syntax_is(target, "type", "BOUND_REF") && syntax_integer(target, "index") == i;
    }
    return has;
}

/* Numbers the rows that are equal in `keys`. */
static Expr number_rows(LogicalPlan *plan, Relation *rows, Exprs keys, Expr order,
                        const char *title) {
    Expr number = EXPR(plan->region, "BIGINT", "row_number() OVER (PARTITION BY ? ?)",
                       expr_joined(plan->region, keys, ", "), order);
    number.label = "row_number()";
    return logical_append(plan, &rows->op, LOGICAL_OTHER, title, number);
}

Relation read_distinct(PlanReader *reader, const json_t *node) {
    Relation rows = read_operator(reader, json_child(node, 0));
    const json_t *targets = syntax_member(node, "distinct_targets");
    if (has_every_column(targets, rows.outputs.count)) {
        return distinct_rows(reader->plan, rows);
    }
    reader->plan->varying_step = "DISTINCT ON";
    rows.order =
        read_order(reader, &rows.outputs, syntax_member(syntax_member(node, "order_by"), "orders"));
    Expr number = number_rows(reader->plan, &rows, read_expressions(reader, &rows.outputs, targets),
                              relation_total_order(reader->region, &rows), "DISTINCT ON");
    rows.op =
        logical_filter(reader->plan, rows.op, EXPR(reader->region, "BOOLEAN", "? = 1", number));
    return (Relation){rows.op, .outputs = rows.outputs};
}

static Relation union_all(LogicalPlan *plan, const Relation inputs[SIDES]) {
    Region *region = plan->region;
    LogicalOp *ops[SIDES];
    Exprs outputs = {0};
    for (Side side = LEFT; side < SIDES; side++) {
        ops[side] = logical_add(plan, (LogicalOp){LOGICAL_OTHER, .inputs = {inputs[side].op}});
        for (size_t i = 0; i < inputs[side].outputs.count && (side == LEFT || i < outputs.count);
             i++) {
            Definition definition = {side == LEFT ? NULL : outputs.items[i].column,
                                     .expr = inputs[side].outputs.items[i]};
            definition.expr.column = NULL; /* its values are not all from that column */
            const LogicalColumn *column = logical_define(plan, ops[side], definition);
            if (side == LEFT) {
                LIST_ADD_IN(region, &outputs, expr_of_column(region, column));
            }
        }
    }
    return (Relation){logical_add(plan, (LogicalOp){LOGICAL_UNION, "UNION ALL",
                                                    .inputs = {ops[LEFT], ops[RIGHT]}}),
                      .outputs = outputs};
}

/* With ALL, the n-th of some equal rows matches only the n-th on the other side. */
static Relation match_rows(LogicalPlan *plan, JoinType type, Relation inputs[SIDES], bool is_all) {
    Exprs keys[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        relation_compute(plan, &inputs[side]);
        keys[side] = exprs_concatenated(plan->region, inputs[side].outputs, (Exprs){0});
        if (is_all) {
            LIST_ADD_IN(plan->region, &keys[side],
                        number_rows(plan, &inputs[side], inputs[side].outputs,
                                    expr_of_text("", NULL), "row numbers"));
        }
    }
    JoinCondition condition = {0};
    for (size_t i = 0; i < keys[LEFT].count && i < keys[RIGHT].count; i++) {
        LIST_ADD_IN(plan->region, &condition.tests,
                    {{keys[LEFT].items[i], keys[RIGHT].items[i]}, NOT_DISTINCT});
    }
    return relation_join(plan, type, inputs, condition);
}

Relation read_set_operation(PlanReader *reader, const json_t *node) {
    bool is_all = json_is_true(syntax_member(node, "setop_all"));
    Relation rows = read_operator(reader, json_child(node, 0));
    for (size_t i = 1; i < syntax_count(node, "children"); i++) {
        Relation inputs[] = {rows, read_operator(reader, json_child(node, i))};
        rows =
            json_is_operator(node, "UNION")
                ? union_all(reader->plan, inputs)
                : match_rows(reader->plan, json_is_operator(node, "EXCEPT") ? JOIN_ANTI : JOIN_SEMI,
                             inputs, is_all);
    }
    return is_all ? rows : distinct_rows(reader->plan, rows);
}
