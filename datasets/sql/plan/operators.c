/* Builds the operators that have one input. */
#include "datasets/sql/plan/logical_plan.h"

enum { MOST_LOGICAL_OPS = 2000 };

LogicalOp *logical_add(LogicalPlan *plan, LogicalOp op) {
    if (plan->ops.count == MOST_LOGICAL_OPS) {
        session_refuse(plan->session, "a plan of more than %d steps", MOST_LOGICAL_OPS);
    }
    const LogicalOp *left = op.inputs[LEFT], *right = op.inputs[RIGHT];
    op.has_one_row |= left && left->has_one_row && (!right || right->has_one_row) &&
                      op.kind != LOGICAL_UNION && op.kind != LOGICAL_UNNEST;
    LogicalOp *added = region_new(plan->region, sizeof *added);
    *added = op;
    LIST_ADD_IN(plan->region, &plan->ops, added);
    return added;
}

/* Takes off a pair that encloses all the rest. */
static const char *without_parentheses(Region *region, const char *label) {
    int depth = *label == '(', length = 1;
    for (; depth > 0 && label[length]; length++) {
        depth += (label[length] == '(') - (label[length] == ')');
    }
    return *label == '(' && !depth && !label[length]
               ? region_printf(region, "%.*s", length - 2, label + 1)
               : label;
}

const LogicalColumn *logical_define(LogicalPlan *plan, LogicalOp *op, Definition definition) {
    if (!definition.column) {
        const Expr *expr = &definition.expr;
        LogicalColumn *column = region_new(plan->region, sizeof *column);
        *column = expr->column ? *expr->column : (LogicalColumn){0};
        column->name = region_printf(plan->region, "c%zu", plan->column_count++);
        column->label = without_parentheses(plan->region, expr->label);
        column->type = expr->type;
        column->accuracy = expr->accuracy;
        definition.column = column;
    }
    LIST_ADD_IN(plan->region, &op->definitions, definition);
    return definition.column;
}

const Definition *logical_definition(const LogicalOp *op, const LogicalColumn *column) {
    for (size_t i = 0; i < op->definitions.count; i++) {
        if (op->definitions.items[i].column == column) {
            return &op->definitions.items[i];
        }
    }
    return NULL;
}

bool logical_offers(const LogicalOp *op, const LogicalColumn *column) {
    if (!op || logical_definition(op, column)) {
        return op != NULL;
    }
    if (op->kind == LOGICAL_AGGREGATE || op->kind == LOGICAL_SHARED_READ) {
        return logical_columns_have(&op->groups, column);
    }
    return logical_offers(op->inputs[LEFT], column) ||
           (op->type < JOIN_SEMI && logical_offers(op->inputs[RIGHT], column));
}

bool logical_covers(const LogicalOp *op, const Expr *expr) {
    bool covers = true;
    for (size_t i = 0; covers && i < expr->values.count; i++) {
        covers = logical_offers(op, expr->values.items[i]);
    }
    for (size_t i = 0; covers && i < expr->keys.count; i++) {
        covers = logical_offers(op, expr->keys.items[i]);
    }
    return covers;
}

bool logical_is_scan(const LogicalOp *op) {
    while (op->kind == LOGICAL_COMPUTE || op->kind == LOGICAL_FILTER) {
        op = op->inputs[LEFT];
    }
    return op->kind == LOGICAL_TABLE;
}

Expr logical_append(LogicalPlan *plan, LogicalOp **top, LogicalKind kind, const char *title,
                    Expr expr) {
    *top = logical_add(plan, (LogicalOp){kind, title, .inputs = {*top}});
    return expr_of_column(plan->region, logical_define(plan, *top, (Definition){.expr = expr}));
}

/* The input on whose rows the expression gives the same values as on the operator's; or NULL. */
static LogicalOp **input_for(LogicalOp *op, const Expr *expr) {
    bool is_join = op->kind == LOGICAL_JOIN && op->is_on_ranks;
    for (Side side = LEFT; side < SIDES && (is_join || op->kind == LOGICAL_COMPUTE); side++) {
        if (op->inputs[side] && !join_type_pads(op->type, side) &&
            (side == LEFT || op->type < JOIN_SEMI) && logical_covers(op->inputs[side], expr)) {
            return &op->inputs[side];
        }
    }
    return NULL;
}

/* DuckDB's steps part the ranks' operators, so the column is computed below the joins if there is
 * such a step already, as at a scan. It then meets rows that the joins drop, and must not fail on
 * those. If it fails on another, so does DuckDB's own answer, which is worked out first. */
const LogicalColumn *logical_compute(LogicalPlan *plan, LogicalOp **top, Expr expr) {
    if (expr.column) {
        return expr.column;
    }
    LogicalOp **at = top;
    bool is_early = false;
    for (LogicalOp **below = at; below && !expr.is_volatile; below = input_for(*at, &expr)) {
        at = below;
        if ((*at)->computed && strcmp((*at)->computed, expr.sql) == 0) {
            return (*at)->definitions.items->column;
        }
        is_early |= (*at)->is_on_ranks;
    }
    is_early &= !(*at)->is_on_ranks;
    Expr safe = is_early ? EXPR(plan->region, expr.type, "TRY(?)", expr) : expr;
    safe.label = expr.label;
    safe.accuracy = expr.accuracy;
    at = is_early ? at : top;
    Expr column = logical_append(plan, at, LOGICAL_COMPUTE, "expressions", safe);
    (*at)->computed = expr.sql;
    return column.column;
}

void relation_compute(LogicalPlan *plan, Relation *relation) {
    Exprs columns = {0};
    for (size_t i = 0; i < relation->outputs.count; i++) {
        const LogicalColumn *column =
            logical_compute(plan, &relation->op, relation->outputs.items[i]);
        LIST_ADD_IN(plan->region, &columns, expr_of_column(plan->region, column));
    }
    relation->outputs = columns;
    for (size_t i = 0; i < relation->order.count; i++) {
        Expr *key = &relation->order.items[i].expr;
        *key = expr_of_column(plan->region, logical_compute(plan, &relation->op, *key));
    }
}

void relation_sort(LogicalPlan *plan, Relation *relation) {
    if (relation->order.count) {
        relation->op =
            logical_add(plan, (LogicalOp){LOGICAL_OTHER,
                                          "sort",
                                          {relation->op},
                                          .clauses = expr_of_order(plan->region, relation->order)});
    }
}

LogicalOp *logical_filter(LogicalPlan *plan, LogicalOp *input, Expr condition) {
    return logical_add(plan,
                       (LogicalOp){LOGICAL_FILTER,
                                   "filter",
                                   {input},
                                   .clauses = EXPR(plan->region, NULL, "WHERE ?", condition)});
}

LogicalOp *logical_filter_nulls(LogicalPlan *plan, LogicalOp *input, Expr value) {
    LogicalOp *op =
        logical_filter(plan, input, EXPR(plan->region, "BOOLEAN", "? IS NOT NULL", value));
    op->not_null = value.sql;
    return op;
}

static Expr sets_clause(Region *region, const Exprs *groups, Counts sets) {
    Exprs all = {0};
    for (size_t set = 0; set < sets.count; set++) {
        Exprs own = {0};
        for (size_t i = 0; i < groups->count; i++) {
            if (sets.items[set] >> i & 1) {
                LIST_ADD_IN(region, &own, groups->items[i]);
            }
        }
        LIST_ADD_IN(region, &all, EXPR(region, NULL, "(?)", expr_joined(region, own, ", ")));
    }
    return EXPR(region, NULL, "GROUP BY GROUPING SETS (?)", expr_joined(region, all, ", "));
}

Relation logical_group(LogicalPlan *plan, LogicalOp *input, Exprs groups, Counts sets) {
    Region *region = plan->region;
    LogicalOp op = {LOGICAL_AGGREGATE, "aggregate", .is_on_ranks = plan->uses_ranks,
                    .has_one_row = !groups.count};
    Exprs outputs = {0};
    for (size_t i = 0; i < groups.count; i++) {
        Expr group = groups.items[i];
        const LogicalColumn *column = logical_compute(plan, &input, group);
        /* A set may keep one of two equal groups and not the other, so each needs a column. */
        while (sets.count && logical_columns_have(&op.groups, column)) {
            group = expr_cast(region, group, group.type);
            column = logical_compute(plan, &input, group);
        }
        logical_columns_add(region, &op.groups, column);
        LIST_ADD_IN(region, &outputs, expr_of_column(region, column));
    }
    for (size_t set = 0; set < sets.count; set++) {
        LIST_ADD_IN(region, &op.sets, (uint32_t)sets.items[set]);
    }
    op.inputs[LEFT] = input;
    op.clauses = sets.count ? sets_clause(region, &outputs, sets)
                            : EXPR(region, NULL, groups.count ? "GROUP BY ?" : "GROUP BY ()",
                                   expr_joined(region, outputs, ", "));
    return (Relation){logical_add(plan, op), .outputs = outputs};
}

const char *logical_share(LogicalPlan *plan, LogicalOp *op) {
    if (!op->shared_name) {
        op->shared_name = region_printf(plan->region, "\"=shared=%zu\"", plan->column_count++);
    }
    return op->shared_name;
}
