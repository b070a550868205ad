/* What joins.c builds any join from. For this folder alone. */
#pragma once

#include "datasets/sql/plan/logical_plan.h"

bool join_test_matches_nulls(const JoinTest *test);
bool join_test_is_key(const JoinTest *test);

/* The same test as a plain equality, if a filter leaves the right input no NULL to match. With
 * `may_remove`, that filter goes if it only spares the join such rows. */
JoinTest join_test_simplified(JoinTest test, LogicalOp **right, bool may_remove);

Exprs join_conjuncts(Region *region, const JoinCondition *condition, bool with_keys);

/* True if there are no parts. */
Expr expr_all_of(Region *region, Exprs parts);

/* It leaves out the rest of the condition. */
LogicalOp *logical_join_on_keys(LogicalPlan *plan, JoinType type, LogicalOp *left, LogicalOp *right,
                                const JoinCondition *condition);
