/* Writes operators as SQL. */
#include "datasets/sql/plan/logical_plan.h"

LogicalOp *logical_home(const LogicalOp *op) {
    LogicalOp *left = op->inputs[LEFT], *right = op->inputs[RIGHT];
    if (op->kind == LOGICAL_AGGREGATE || op->kind == LOGICAL_UNION) {
        return NULL;
    }
    if (!right || op->type >= JOIN_SEMI || right->has_one_row) {
        return left;
    }
    return left && left->has_one_row ? right : NULL;
}

static void add_columns(Text *sql, const LogicalOp *op) {
    for (size_t i = 0; i < op->needed.count; i++) {
        const LogicalColumn *column = op->needed.items[i];
        const Definition *definition = logical_definition(op, column);
        text_printf(sql, "%s AS %s, ", definition ? definition->expr.sql : column->name,
                    column->name);
    }
    const LogicalOp *home = logical_home(op);
    text_printf(sql, "%s AS node",
                op->kind == LOGICAL_UNION || (home && home == op->inputs[LEFT]) ? "l.node"
                : home                                                          ? "r.node"
                                                                                : "NULL::BIGINT");
}

const char *logical_select(Region *region, const LogicalOp *op, const char *const inputs[SIDES]) {
    Text sql = {0};
    text_printf(&sql, "SELECT ");
    add_columns(&sql, op);
    if (op->source) {
        text_printf(&sql, " FROM %s", op->source);
    } else if (op->kind == LOGICAL_UNION) {
        text_printf(&sql, " FROM ((%s) UNION ALL BY NAME (%s)) AS l", inputs[LEFT], inputs[RIGHT]);
    } else {
        text_printf(&sql, " FROM (%s) AS l", inputs[LEFT]);
    }
    if (op->joiner) {
        text_printf(&sql, " %s (%s) AS r", op->joiner, inputs[RIGHT]);
    }
    text_printf(&sql, " %s", op->clauses.sql ? op->clauses.sql : "");
    return region_text(region, &sql);
}

typedef struct {
    Region *region;
    Names shared;
    Text with;
} StatementWriter;

static const char *select_all(StatementWriter *writer, LogicalOp *op) {
    op = logical_skip_idle(op);
    if (!op->shared_name || !names_have(&writer->shared, op->shared_name)) {
        const char *inputs[SIDES] = {0};
        for (Side side = LEFT; side < SIDES && op->inputs[side]; side++) {
            inputs[side] = select_all(writer, op->inputs[side]);
        }
        const char *select = logical_select(writer->region, op, inputs);
        if (!op->shared_name) {
            return select;
        }
        text_printf(&writer->with, "%s %s AS (%s) ", writer->shared.count ? "," : "WITH",
                    op->shared_name, select);
        LIST_ADD_IN(writer->region, &writer->shared, op->shared_name);
    }
    return region_printf(writer->region, "FROM %s", op->shared_name);
}

const char *logical_statement(LogicalPlan *plan, LogicalOp *root, Expr selected, Expr clauses) {
    Region *region = plan->region;
    Expr read = EXPR(region, NULL, "??", selected, clauses);
    logical_prune(plan, root, &read, true);
    StatementWriter writer = {.region = region};
    const char *rows = select_all(&writer, root);
    return region_printf(region, "%sSELECT %s FROM (%s)%s", region_text(region, &writer.with),
                         selected.sql, rows, clauses.sql);
}
