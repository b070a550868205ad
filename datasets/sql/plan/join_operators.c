/* Join conditions, and the two operators that join: the ranks' on keys, and DuckDB's. */
#include "datasets/sql/plan/join_operators.h"

#include "kernels/base/numbers.h"

#include <assert.h>

static const char *const JOINERS[] = {"JOIN",      "LEFT JOIN", "RIGHT JOIN",
                                      "FULL JOIN", "SEMI JOIN", "ANTI JOIN"};

bool join_test_matches_nulls(const JoinTest *test) {
    return strcmp(test->comparison, NOT_DISTINCT) == 0;
}

bool join_test_is_key(const JoinTest *test) {
    return strcmp(test->comparison, "=") == 0 || join_test_matches_nulls(test);
}

bool join_condition_has_keys(const JoinCondition *condition) {
    bool has = false;
    for (size_t i = 0; i < condition->tests.count; i++) {
        has |= join_test_is_key(&condition->tests.items[i]);
    }
    return has;
}

Expr join_test_expr(Region *region, const JoinTest *test) {
    return EXPR(region, "BOOLEAN", "(? ? ?)", test->sides[LEFT],
                expr_of_text(test->comparison, NULL), test->sides[RIGHT]);
}

JoinTest join_test_turned(JoinTest test) {
    static const char *const opposites[][2] = {{"<", ">"}, {">", "<"}, {"<=", ">="}, {">=", "<="}};
    JoinTest turned = {{test.sides[RIGHT], test.sides[LEFT]}, test.comparison};
    for (size_t i = 0; i < LENGTH(opposites); i++) {
        turned.comparison =
            strcmp(test.comparison, opposites[i][0]) == 0 ? opposites[i][1] : turned.comparison;
    }
    return turned;
}

Expr expr_all_of(Region *region, Exprs parts) {
    return parts.count ? EXPR(region, "BOOLEAN", "(?)", expr_joined(region, parts, " AND "))
                       : expr_of_text("true", "BOOLEAN");
}

Exprs join_conjuncts(Region *region, const JoinCondition *condition, bool with_keys) {
    Exprs parts = {0};
    for (size_t i = 0; i < condition->tests.count; i++) {
        if (with_keys || !join_test_is_key(&condition->tests.items[i])) {
            LIST_ADD_IN(region, &parts, join_test_expr(region, &condition->tests.items[i]));
        }
    }
    for (size_t i = 0; i < condition->others.count; i++) {
        LIST_ADD_IN(region, &parts, condition->others.items[i]);
    }
    return parts;
}

LogicalOp *logical_untimed_join(LogicalPlan *plan, JoinType type, const char *manner,
                                const Relation inputs[SIDES], JoinCondition condition) {
    Region *region = plan->region;
    Exprs parts = join_conjuncts(region, &condition, true);
    return logical_add(plan,
                       (LogicalOp){LOGICAL_JOIN,
                                   *manner       ? "ASOF join"
                                   : parts.count ? "join on an inequality"
                                                 : "cross product",
                                   {inputs[LEFT].op, inputs[RIGHT].op},
                                   .joiner = region_printf(region, "%s %s", manner, JOINERS[type]),
                                   EXPR(region, NULL, "ON ?", expr_all_of(region, parts)),
                                   .type = type});
}

/* Looks for a filter that drops the rows in which the key is NULL. One that only spares the join
 * such rows is removed if `may_remove`, since a database would send them. */
static bool excludes_nulls(LogicalOp **at, const Expr *key, bool may_remove) {
    LogicalOp *op = *at;
    if (op->not_null && strcmp(op->not_null, key->sql) == 0) {
        *at = may_remove ? op->inputs[LEFT] : op;
        return true;
    }
    bool is_row_wise = op->kind == LOGICAL_COMPUTE || op->kind == LOGICAL_FILTER;
    bool is_grouped = op->kind == LOGICAL_AGGREGATE && !op->sets.count;
    return (is_row_wise || is_grouped) && logical_covers(op->inputs[LEFT], key) &&
           excludes_nulls(&op->inputs[LEFT], key, may_remove && is_row_wise);
}

JoinTest join_test_simplified(JoinTest test, LogicalOp **right, bool may_remove) {
    bool is_plain =
        join_test_matches_nulls(&test) && excludes_nulls(right, &test.sides[RIGHT], may_remove);
    test.comparison = is_plain ? "=" : test.comparison;
    return test;
}

/* Adds the columns that the inner joins below make equal to one of those. */
static void add_equals(Region *region, const LogicalOp *op, LogicalColumns *equals) {
    if (!op ||
        (op->kind != LOGICAL_JOIN && op->kind != LOGICAL_COMPUTE && op->kind != LOGICAL_FILTER)) {
        return;
    }
    for (size_t i = 0; op->type == JOIN_INNER && i < op->keys.count; i++) {
        const LogicalColumn *const *key = op->keys.items[i].columns;
        if (logical_columns_have(equals, key[LEFT]) || logical_columns_have(equals, key[RIGHT])) {
            logical_columns_add(region, equals, key[LEFT]);
            logical_columns_add(region, equals, key[RIGHT]);
        }
    }
    add_equals(region, op->inputs[LEFT], equals);
    add_equals(region, op->inputs[RIGHT], equals);
}

static bool are_equal(Region *region, const LogicalOp *op, const LogicalColumn *a,
                      const LogicalColumn *b) {
    LogicalColumns equals = {0};
    logical_columns_add(region, &equals, a);
    for (size_t known = 0; known < equals.count;) {
        known = equals.count;
        add_equals(region, op, &equals);
    }
    return logical_columns_have(&equals, b);
}

/* The optimiser joins on every equality that it can infer. A database would hash only one. */
static bool is_implied(Region *region, const LogicalOp *join, const LogicalKey *key) {
    bool is = false;
    for (size_t i = 0; i < join->keys.count && !is; i++) {
        const LogicalKey *other = &join->keys.items[i];
        is = (key->nulls_match || !other->nulls_match) &&
             are_equal(region, join->inputs[LEFT], key->columns[LEFT], other->columns[LEFT]) &&
             are_equal(region, join->inputs[RIGHT], key->columns[RIGHT], other->columns[RIGHT]);
    }
    return is;
}

LogicalOp *logical_join_on_keys(LogicalPlan *plan, JoinType type, LogicalOp *left, LogicalOp *right,
                                const JoinCondition *condition) {
    Region *region = plan->region;
    LogicalOp op = {LOGICAL_JOIN, .inputs = {left, right}, .is_on_ranks = true, .type = type};
    Exprs equalities = {0};
    for (size_t i = 0; i < condition->tests.count; i++) {
        JoinTest test = condition->tests.items[i];
        if (!join_test_is_key(&test)) {
            continue;
        }
        test = join_test_simplified(test, &op.inputs[RIGHT], !join_type_pads(type, LEFT));
        LogicalKey key = {.nulls_match = join_test_matches_nulls(&test)};
        for (Side side = LEFT; side < SIDES; side++) {
            key.columns[side] = logical_compute(plan, &op.inputs[side], test.sides[side]);
            test.sides[side] = expr_of_column(region, key.columns[side]);
        }
        if (!is_implied(region, &op, &key)) {
            LIST_ADD_IN(region, &op.keys, key);
            LIST_ADD_IN(region, &equalities, join_test_expr(region, &test));
        }
    }
    assert(op.keys.items);
    if (type == JOIN_NOT_IN) {
        const LogicalColumn *const *key = op.keys.items->columns;
        op.joiner = region_printf(region, "WHERE %s NOT IN (SELECT %s FROM", key[LEFT]->name,
                                  key[RIGHT]->name);
        op.clauses = expr_all_of(region, equalities);
        op.clauses.sql = ")";
    } else {
        op.joiner = JOINERS[type];
        op.clauses = EXPR(region, NULL, "ON ?", expr_all_of(region, equalities));
    }
    return logical_add(plan, op);
}
