/* Reads joins and their conditions. */
#include "datasets/sql/serialized/reader.h"

#include "kernels/base/numbers.h"

static bool reads_only(const Expr *expr, const Relation *input) {
    return (expr->values.count || expr->keys.count) && logical_covers(input->op, expr);
}

/* DuckDB leaves an outer join's condition whole if some part of it compares no two sides. */
static void add_conjunct(PlanReader *reader, const Relation inputs[SIDES], const Exprs *both,
                         const json_t *node, JoinCondition *condition) {
    const char *kind = syntax_text(node, "type");
    if (strcmp(kind, "CONJUNCTION_AND") == 0) {
        for (size_t i = 0; i < syntax_count(node, "children"); i++) {
            add_conjunct(reader, inputs, both, json_child(node, i), condition);
        }
        return;
    }
    if (word_list_contains("COMPARE_EQUAL COMPARE_NOT_DISTINCT_FROM", kind)) {
        JoinTest test = read_test(reader, both, both, node, kind);
        for (Side side = LEFT; side < SIDES; side++) {
            Expr left = test.sides[side], right = test.sides[other_side(side)];
            if (reads_only(&left, &inputs[LEFT]) && reads_only(&right, &inputs[RIGHT])) {
                LIST_ADD_IN(reader->region, &condition->tests, {{left, right}, test.comparison});
                return;
            }
        }
    }
    LIST_ADD_IN(reader->region, &condition->others, read_expression(reader, both, node));
}

JoinCondition read_condition(PlanReader *reader, const Relation inputs[SIDES], const json_t *node) {
    JoinCondition condition = {0};
    for (size_t i = 0; i < syntax_count(node, "conditions"); i++) {
        const json_t *test = syntax_item(node, "conditions", i);
        LIST_ADD_IN(reader->region, &condition.tests,
                    read_test(reader, &inputs[LEFT].outputs, &inputs[RIGHT].outputs, test,
                              syntax_text(test, "comparison")));
    }
    read_lifted_tests(reader, node, &condition);
    const json_t *rest =
        syntax_member(node, syntax_member(node, "predicate") ? "predicate" : "condition");
    if (rest) {
        Exprs both =
            exprs_concatenated(reader->region, inputs[LEFT].outputs, inputs[RIGHT].outputs);
        add_conjunct(reader, inputs, &both, rest, &condition);
    }
    return condition;
}

/* A scalar subquery's join is SINGLE. If a row has two partners, DuckDB's own answer fails. */
static JoinType read_join_type(PlanReader *reader, const json_t *node) {
    static const char *const names[] = {"INNER",      "LEFT SINGLE", "RIGHT",
                                        "FULL OUTER", "SEMI",        "ANTI"};
    const char *name = syntax_member(node, "join_type") ? syntax_text(node, "join_type") : "INNER";
    for (JoinType type = 0; type < LENGTH(names); type++) {
        if (word_list_contains(names[type], name)) {
            return type;
        }
    }
    session_refuse(reader->session, "a join of the type %s", name);
    return JOIN_INNER;
}

static bool is_cross_product(const LogicalOp *op) {
    return op->kind == LOGICAL_JOIN && op->type == JOIN_INNER &&
           strcmp(op->clauses.sql, "ON true") == 0;
}

/* In FROM a, b, c, where only c links the other two, it is joined before b. */
static LogicalOp *join_as_written(LogicalPlan *plan, LogicalOp *left, LogicalOp *right,
                                  JoinCondition condition) {
    JoinCondition early = {0}, late = {.others = condition.others};
    for (size_t i = 0; is_cross_product(left) && i < condition.tests.count; i++) {
        JoinTest test = condition.tests.items[i];
        if (logical_covers(left->inputs[LEFT], &test.sides[LEFT])) {
            LIST_ADD_IN(plan->region, &early.tests, test);
        } else if (logical_covers(left->inputs[RIGHT], &test.sides[LEFT])) {
            LIST_ADD_IN(plan->region, &late.tests, join_test_turned(test));
        } else {
            LIST_ADD_IN(plan->region, &late.others, join_test_expr(plan->region, &test));
        }
    }
    if (join_condition_has_keys(&early) || join_condition_has_keys(&late)) {
        LogicalOp *first = join_as_written(plan, left->inputs[LEFT], right, early);
        return join_as_written(plan, first, left->inputs[RIGHT], late);
    }
    return relation_join(plan, JOIN_INNER, (Relation[]){{.op = left}, {.op = right}}, condition).op;
}

static Relation read_asof_join(PlanReader *reader, JoinType type, Relation inputs[SIDES],
                               const json_t *node) {
    relation_compute(reader->plan, &inputs[LEFT]);
    relation_compute(reader->plan, &inputs[RIGHT]);
    LogicalOp *op = logical_untimed_join(reader->plan, type, "ASOF", inputs,
                                         read_condition(reader, inputs, node));
    return (Relation){
        op, .outputs = exprs_concatenated(reader->region, inputs[LEFT].outputs,
                                          type < JOIN_SEMI ? inputs[RIGHT].outputs : (Exprs){0})};
}

Relation read_join_of(PlanReader *reader, const json_t *node, Relation left) {
    if (syntax_is(node, "join_type", "MARK")) {
        return read_mark_join(reader, node, left);
    }
    JoinType type = read_join_type(reader, node);
    Relation inputs[] = {left, read_operator(reader, json_child(node, 1))};
    if (json_is_operator(node, "ASOF_JOIN")) {
        return read_asof_join(reader, type, inputs, node);
    }
    JoinCondition condition = read_condition(reader, inputs, node);
    if (type == JOIN_INNER && reader->plan->uses_ranks &&
        reader->source->request->join_order == JOIN_ORDER_WRITTEN) {
        return (Relation){
            join_as_written(reader->plan, left.op, inputs[RIGHT].op, condition),
            .outputs = exprs_concatenated(reader->region, left.outputs, inputs[RIGHT].outputs)};
    }
    return relation_join(reader->plan, type, inputs, condition);
}

Relation read_join(PlanReader *reader, const json_t *node) {
    return node == reader->idle_delim_join
               ? read_idle_delim_join(reader, node)
               : read_join_of(reader, node, read_operator(reader, json_child(node, 0)));
}
