/* Column pruning. A need is passed down until it reaches the operator that defines the column, and
 * there becomes the needs of its expression. */
#include "datasets/sql/plan/logical_plan.h"

typedef struct {
    Region *region;
    bool with_keys;
} Pruner;

static void need(const Pruner *pruner, LogicalOp *op, const LogicalColumn *column);

static void need_of_inputs(const Pruner *pruner, const LogicalOp *op, const LogicalColumn *column) {
    for (Side side = LEFT; side < SIDES; side++) {
        if (logical_offers(op->inputs[side], column)) {
            need(pruner, op->inputs[side], column);
        }
    }
}

static void need_arguments(const Pruner *pruner, const LogicalOp *op, const Expr *expr) {
    for (size_t i = 0; i < expr->values.count; i++) {
        need_of_inputs(pruner, op, expr->values.items[i]);
    }
    for (size_t i = 0; pruner->with_keys && i < expr->keys.count; i++) {
        need_of_inputs(pruner, op, expr->keys.items[i]);
    }
}

static void need(const Pruner *pruner, LogicalOp *op, const LogicalColumn *column) {
    if (logical_columns_have(&op->needed, column)) {
        return;
    }
    LIST_ADD_IN(pruner->region, &op->needed, column);
    const Definition *definition = logical_definition(op, column);
    if (definition) {
        need_arguments(pruner, op, &definition->expr);
    } else {
        need_of_inputs(pruner, op, column);
    }
}

static void need_rows(const Pruner *pruner, LogicalOp *op) {
    if (!op || op->is_needed) {
        return;
    }
    op->is_needed = true;
    need_arguments(pruner, op, &op->clauses);
    /* Even a list that nobody reads multiplies the rows. */
    for (size_t i = 0; op->kind == LOGICAL_UNNEST && i < op->definitions.count; i++) {
        need(pruner, op, op->definitions.items[i].column);
    }
    need_rows(pruner, op->inputs[LEFT]);
    need_rows(pruner, op->inputs[RIGHT]);
}

void logical_prune(LogicalPlan *plan, LogicalOp *root, const Expr *expr, bool with_keys) {
    for (size_t i = 0; i < plan->ops.count; i++) {
        plan->ops.items[i]->needed.count = 0;
        plan->ops.items[i]->is_needed = false;
    }
    const Pruner pruner = {plan->region, with_keys};
    need_arguments(&pruner, &(LogicalOp){.inputs = {root}}, expr);
    need_rows(&pruner, root);
}

void logical_need(LogicalPlan *plan, LogicalOp *op, const LogicalColumn *column) {
    need(&(Pruner){plan->region, true}, op, column);
}

LogicalOp *logical_skip_idle(LogicalOp *op) {
    while (op->kind == LOGICAL_COMPUTE && !op->shared_name &&
           !logical_columns_have(&op->needed, op->definitions.items->column)) {
        op = op->inputs[LEFT];
    }
    return op;
}
