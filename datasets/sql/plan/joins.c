/* Builds joins. The ranks join on the equalities, and DuckDB applies any other condition to the
 * pairs. A join without an equality is DuckDB's altogether. */
#include "datasets/sql/plan/join_operators.h"

/* The pairs with equal keys, among which an outer or semi join has to find the rows that have no
 * partner under the whole condition. */
typedef struct {
    LogicalOp *op;
    Expr ids[SIDES];
    Expr is_pair;
} Candidates;

static Candidates join_candidates(LogicalPlan *plan, JoinType type, const Relation inputs[SIDES],
                                  const JoinCondition *condition) {
    Region *region = plan->region;
    Candidates all = {0};
    LogicalOp *ops[] = {inputs[LEFT].op, inputs[RIGHT].op};
    for (Side side = LEFT; side < SIDES; side++) {
        all.ids[side] =
            side == LEFT || type == JOIN_FULL
                ? logical_append(plan, &ops[side], LOGICAL_OTHER, "row numbers",
                                 expr_of_text("row_number() OVER ()", "BIGINT"))
                : expr_of_column(
                      region, logical_compute(plan, &ops[side], expr_of_text("true", "BOOLEAN")));
    }
    all.op = logical_join_on_keys(plan, type, ops[LEFT], ops[RIGHT], condition);
    all.is_pair = logical_append(
        plan, &all.op, LOGICAL_COMPUTE, "rest of the join's condition",
        EXPR(region, "BOOLEAN", "((? IS NOT NULL AND ? IS NOT NULL AND ?) IS TRUE)", all.ids[LEFT],
             all.ids[RIGHT], expr_all_of(region, join_conjuncts(region, condition, false))));
    return all;
}

/* True for one of the candidates of each row of this side, which then stands for the row. */
static Expr is_first(LogicalPlan *plan, Candidates *all, Side side) {
    return logical_append(plan, &all->op, LOGICAL_OTHER, NULL,
                          EXPR(plan->region, "BOOLEAN",
                               "(? IS NOT NULL AND row_number() OVER (PARTITION BY ?) = 1)",
                               all->ids[side], all->ids[side]));
}

static Expr has_partner(LogicalPlan *plan, Candidates *all, Side side) {
    return logical_append(plan, &all->op, LOGICAL_OTHER, NULL,
                          EXPR(plan->region, "BOOLEAN", "bool_or(?) OVER (PARTITION BY ?)",
                               all->is_pair, all->ids[side]));
}

static Expr is_alone(LogicalPlan *plan, Candidates *all, Side side) {
    Expr first = is_first(plan, all, side);
    return EXPR(plan->region, "BOOLEAN", "(? AND NOT ?)", first, has_partner(plan, all, side));
}

static void add_outputs(Region *region, Exprs *outputs, const Relation *input, const Expr *guard) {
    for (size_t i = 0; i < input->outputs.count; i++) {
        Expr output = input->outputs.items[i];
        if (guard) {
            output = EXPR(region, output.type, "CASE WHEN ? THEN ? END", *guard, output);
            output.label = input->outputs.items[i].label;
        }
        LIST_ADD_IN(region, outputs, output);
    }
}

/* A left or full join. In the latter, a candidate may have to stand for both its rows, so each is
 * made twice. */
static LogicalOp *outer_join_with_others(LogicalPlan *plan, JoinType type,
                                         const Relation inputs[SIDES],
                                         const JoinCondition *condition, Exprs outputs[SIDES]) {
    Region *region = plan->region;
    Candidates all = join_candidates(plan, type, inputs, condition);
    Expr keeps = EXPR(region, "BOOLEAN", "(? OR ?)", all.is_pair, is_alone(plan, &all, LEFT));
    Expr has_left = {0}, has_right = all.is_pair;
    if (type == JOIN_FULL) {
        Expr right_is_alone = is_alone(plan, &all, RIGHT);
        has_left = logical_append(plan, &all.op, LOGICAL_UNNEST, NULL,
                                  expr_of_text("unnest([true, false])", "BOOLEAN"));
        keeps = EXPR(region, "BOOLEAN", "if(?, ?, ?)", has_left, keeps, right_is_alone);
        has_right = EXPR(region, "BOOLEAN", "(? OR NOT ?)", all.is_pair, has_left);
    }
    add_outputs(region, &outputs[LEFT], &inputs[LEFT], has_left.sql ? &has_left : NULL);
    add_outputs(region, &outputs[RIGHT], &inputs[RIGHT], &has_right);
    return logical_filter(plan, all.op, keeps);
}

static Expr extreme_of(LogicalPlan *plan, LogicalOp *aggregate, Function function, Expr value) {
    Definition definition = {.function = function,
                             .argument = logical_compute(plan, &aggregate->inputs[LEFT], value)};
    definition.expr = EXPR(plan->region, value.type, function == FUNCTION_MIN ? "min(?)" : "max(?)",
                           expr_of_column(plan->region, definition.argument));
    return expr_of_column(plan->region, logical_define(plan, aggregate, definition));
}

/* Some value of a group passes an inequality if its least or its greatest does. */
static Expr group_passes(LogicalPlan *plan, LogicalOp *aggregate, JoinTest test) {
    Exprs ways = {0};
    for (Function function = FUNCTION_MIN; function <= FUNCTION_MAX; function++) {
        if (strchr(test.comparison, function == FUNCTION_MIN ? '>' : '<')) {
            JoinTest own = {
                {test.sides[LEFT], extreme_of(plan, aggregate, function, test.sides[RIGHT])},
                test.comparison};
            LIST_ADD_IN(plan->region, &ways, join_test_expr(plan->region, &own));
        }
    }
    return EXPR(plan->region, "BOOLEAN", "((?) IS TRUE)", expr_joined(plan->region, ways, " OR "));
}

/* Whether a summary of the right rows of each key tells if a left row has a partner. */
static bool can_match_groups(const JoinCondition *condition) {
    size_t inequalities = 0;
    for (size_t i = 0; i < condition->tests.count; i++) {
        const JoinTest *test = &condition->tests.items[i];
        inequalities += join_test_is_key(test) ? 0 : strpbrk(test->comparison, "<>") ? 1 : 2;
    }
    return inequalities <= 1 && !condition->others.count;
}

/* Joins the left rows to those summaries, which makes no pairs of a hot key's rows. */
static LogicalOp *match_groups(LogicalPlan *plan, JoinType type, const Relation inputs[SIDES],
                               const JoinCondition *condition, Expr *is_matched) {
    Region *region = plan->region;
    JoinCondition equalities = {0};
    Exprs keys = {0};
    const JoinTest *inequality = NULL;
    LogicalOp *right = inputs[RIGHT].op;
    for (size_t i = 0; i < condition->tests.count; i++) {
        const JoinTest *test = &condition->tests.items[i];
        if (join_test_is_key(test)) {
            LIST_ADD_IN(region, &equalities.tests, join_test_simplified(*test, &right, true));
            LIST_ADD_IN(region, &keys, test->sides[RIGHT]);
        } else {
            inequality = test;
        }
    }
    Relation groups = logical_group(plan, right, keys, (Counts){0});
    for (size_t i = 0; i < keys.count; i++) {
        equalities.tests.items[i].sides[RIGHT] = groups.outputs.items[i];
    }
    if (inequality) {
        *is_matched = group_passes(plan, groups.op, *inequality);
    } else {
        const LogicalColumn *count = logical_define(
            plan, groups.op, (Definition){.expr = expr_of_text("count(*)", "BIGINT")});
        *is_matched = EXPR(region, "BOOLEAN", "(? IS NOT NULL)", expr_of_column(region, count));
    }
    return logical_join_on_keys(plan, type, inputs[LEFT].op, groups.op, &equalities);
}

/* Each left row once, or with JOIN_INNER at least those that have a partner. */
static LogicalOp *match_rows(LogicalPlan *plan, JoinType type, const Relation inputs[SIDES],
                             const JoinCondition *condition, Expr *is_matched) {
    if (can_match_groups(condition)) {
        return match_groups(plan, type, inputs, condition, is_matched);
    }
    Candidates all = join_candidates(plan, type, inputs, condition);
    Expr first = is_first(plan, &all, LEFT);
    *is_matched = has_partner(plan, &all, LEFT);
    return logical_filter(plan, all.op, first);
}

/* An inner, semi or anti join. */
static LogicalOp *join_with_others(LogicalPlan *plan, JoinType type, const Relation inputs[SIDES],
                                   const JoinCondition *condition) {
    Region *region = plan->region;
    Expr holds = expr_all_of(region, join_conjuncts(region, condition, false));
    LogicalOp *op =
        type == JOIN_INNER
            ? logical_join_on_keys(plan, type, inputs[LEFT].op, inputs[RIGHT].op, condition)
            : match_rows(plan, type == JOIN_SEMI ? JOIN_INNER : JOIN_LEFT, inputs, condition,
                         &holds);
    op =
        logical_filter(plan, op, EXPR(region, "BOOLEAN", type == JOIN_ANTI ? "NOT ?" : "?", holds));
    op->title = "rest of the join's condition";
    return op;
}

static Relation side_by_side(Region *region, LogicalOp *op, Exprs left, Exprs right) {
    return (Relation){op, .outputs = exprs_concatenated(region, left, right)};
}

static Relation right_join_with_others(LogicalPlan *plan, const Relation inputs[SIDES],
                                       JoinCondition condition) {
    for (size_t i = 0; i < condition.tests.count; i++) {
        condition.tests.items[i] = join_test_turned(condition.tests.items[i]);
    }
    Exprs outputs[SIDES] = {0};
    LogicalOp *op = outer_join_with_others(
        plan, JOIN_LEFT, (Relation[]){inputs[RIGHT], inputs[LEFT]}, &condition, outputs);
    return side_by_side(plan->region, op, outputs[RIGHT], outputs[LEFT]);
}

Relation relation_join(LogicalPlan *plan, JoinType type, const Relation inputs[SIDES],
                       JoinCondition condition) {
    Relation own[] = {inputs[LEFT], inputs[RIGHT]};
    for (Side side = LEFT; side < SIDES; side++) {
        if (join_type_pads(type, side)) { /* above the join, its expressions would not be NULL */
            relation_compute(plan, &own[side]);
        }
    }
    LogicalOp *op = NULL;
    if (!plan->uses_ranks || !join_condition_has_keys(&condition)) {
        op = logical_untimed_join(plan, type, "", own, condition);
    } else if (!join_conjuncts(plan->region, &condition, false).count) {
        op = logical_join_on_keys(plan, type, own[LEFT].op, own[RIGHT].op, &condition);
    } else if (type == JOIN_RIGHT) {
        return right_join_with_others(plan, own, condition);
    } else if (type == JOIN_LEFT || type == JOIN_FULL) {
        Exprs outputs[SIDES] = {0};
        op = outer_join_with_others(plan, type, own, &condition, outputs);
        return side_by_side(plan->region, op, outputs[LEFT], outputs[RIGHT]);
    } else {
        op = join_with_others(plan, type, own, &condition);
    }
    return side_by_side(plan->region, op, own[LEFT].outputs,
                        type < JOIN_SEMI ? own[RIGHT].outputs : (Exprs){0});
}

static Relation with_mark(Region *region, LogicalOp *op, const Relation *left, Expr mark) {
    mark.label = "the subquery's outcome";
    return side_by_side(region, op, left->outputs, (Exprs){&mark, .count = 1});
}

Relation relation_match(LogicalPlan *plan, const Relation inputs[SIDES], JoinCondition condition) {
    Expr mark = {0};
    LogicalOp *op = match_rows(plan, JOIN_LEFT, inputs, &condition, &mark);
    return with_mark(plan->region, op, &inputs[LEFT], mark);
}

Relation relation_mark(LogicalPlan *plan, const Relation inputs[SIDES], JoinCondition condition) {
    Region *region = plan->region;
    Exprs correlations = {0}, sought[SIDES] = {0};
    const char *comparison = "";
    for (size_t i = 0; i < condition.tests.count; i++) {
        const JoinTest *test = &condition.tests.items[i];
        if (join_test_matches_nulls(test)) {
            LIST_ADD_IN(region, &correlations, join_test_expr(region, test));
        } else {
            comparison = test->comparison;
            LIST_ADD_IN(region, &sought[LEFT], test->sides[LEFT]);
            LIST_ADD_IN(region, &sought[RIGHT], test->sides[RIGHT]);
        }
    }
    Expr rows = EXPR(region, NULL, "FROM ? WHERE ?",
                     expr_of_text(logical_share(plan, inputs[RIGHT].op), NULL),
                     expr_all_of(region, correlations));
    Expr mark = *comparison
                    ? EXPR(region, "BOOLEAN", "((?) ? ANY (SELECT ? ?))",
                           expr_joined(region, sought[LEFT], ", "), expr_of_text(comparison, NULL),
                           expr_joined(region, sought[RIGHT], ", "), rows)
                    : EXPR(region, "BOOLEAN", "EXISTS (SELECT 1 ?)", rows);
    LogicalOp *op = logical_add(plan, (LogicalOp){LOGICAL_JOIN,
                                                  "outcome of a subquery",
                                                  {inputs[LEFT].op, inputs[RIGHT].op},
                                                  .type = JOIN_SEMI});
    const LogicalColumn *column = logical_define(plan, op, (Definition){.expr = mark});
    return with_mark(region, op, &inputs[LEFT], expr_of_column(region, column));
}
