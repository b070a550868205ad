/* What the files that read a serialized plan share. In the JSON, a column is a position in the
 * output of an operator's input. For this folder alone. */
#pragma once

#include "datasets/sql/serialized/read_plan.h"

/* A WITH query, or the left input of a correlated subquery's join, which DuckDB calls a delim join.
 */
typedef struct SharedInput {
    const json_t *owner, *json;
    Relation relation;
    bool is_read, is_scan;
    struct SharedInput *earlier;
} SharedInput;

/* How two joined columns compare. Without `functions`, SQL's equality does. */
typedef struct {
    const SqlColumn *columns[SIDES];
    const char *functions[SIDES]; /* give texts that are equal exactly if the keys match */
} JoinedColumns;

typedef struct {
    const json_t *json; /* a LOGICAL_GET */
    TableMention *mention;
} TableRead;

typedef struct {
    const PlanSource *source;
    Session *session;
    Region *region;
    LogicalPlan *plan;
    LIST(TableRead) tables;
    SharedInput *with, *delim;     /* the innermost */
    const json_t *idle_delim_join; /* see read_subqueries.c */
    const json_t *last_limit;      /* if the plan ends with one */

    bool matches_keys; /* and checks the order of texts; this is the first of two readings */
    LIST(JoinedColumns) joined;
    bool has_respelled;
} PlanReader;

static inline const json_t *json_child(const json_t *node, size_t index) {
    return syntax_item(node, "children", index);
}

/* `kinds` are without their LOGICAL_, and parted by spaces. */
static inline bool json_is_operator(const json_t *node, const char *kinds) {
    const char *kind = strchr(syntax_text(node, "type"), '_');
    return kind && word_list_contains(kinds, kind + 1);
}

/* A function's name. DuckDB has one of its own for a sum that it knows to be small. */
static inline const char *json_function(const json_t *call) {
    return syntax_is(call, "name", "sum_no_overflow") ? "sum" : syntax_text(call, "name");
}

/* read_values.c */

const char *read_type(PlanReader *reader, const json_t *type);
Expr read_constant(PlanReader *reader, const json_t *value);

/* read_expressions.c: `input` has the columns. */

Expr read_expression(PlanReader *reader, const Exprs *input, const json_t *node);
Exprs read_expressions(PlanReader *reader, const Exprs *input, const json_t *list);
SortKeys read_order(PlanReader *reader, const Exprs *input, const json_t *list);

/* The same without casts from one integer type to another, which change no word. */
Expr read_uncast(PlanReader *reader, const Exprs *input, const json_t *node);

/* SQL for a kind such as COMPARE_EQUAL. */
const char *read_comparison(PlanReader *reader, const char *kind);

/* Each operand is on its own input. */
JoinTest read_test(PlanReader *reader, const Exprs *left, const Exprs *right, const json_t *node,
                   const char *kind);

/* read_calls.c */

Expr read_function(PlanReader *reader, const Exprs *input, const json_t *node);
Expr read_aggregate_call(PlanReader *reader, const Exprs *input, const json_t *node);
Expr read_window(PlanReader *reader, const Exprs *input, const json_t *node);

/* read_operators.c */

Relation read_operator(PlanReader *reader, const json_t *node);

/* Stands in after a failure. */
Relation read_nothing(PlanReader *reader);

/* read_tables.c */

/* Finds the plan's reads of tables, and the mentions that they stand for. */
void read_mentions(PlanReader *reader, const json_t *root, bool is_rewritten);
Relation read_get(PlanReader *reader, const json_t *node);

/* Fails if it is a column of text whose order would surprise, as 9 after 10 does. */
void read_check_order(PlanReader *reader, const Expr *expr);

/* read_aggregates.c */

Relation read_aggregate(PlanReader *reader, const json_t *node);

/* read_sets.c */

Relation read_distinct(PlanReader *reader, const json_t *node);
Relation read_set_operation(PlanReader *reader, const json_t *node);

/* read_joins.c */

JoinCondition read_condition(PlanReader *reader, const Relation inputs[SIDES], const json_t *node);
Relation read_join_of(PlanReader *reader, const json_t *node, Relation left);
Relation read_join(PlanReader *reader, const json_t *node);

/* read_subqueries.c */

Relation read_with(PlanReader *reader, const json_t *node);
Relation read_with_reference(PlanReader *reader, const json_t *node);
Relation read_delim_join(PlanReader *reader, const json_t *node);
Relation read_delim_get(PlanReader *reader, const json_t *node);
Relation read_mark_join(PlanReader *reader, const json_t *node, Relation left);
Relation read_idle_delim_join(PlanReader *reader, const json_t *node);

/* Gives a delim join the inequalities of the join to its DELIM_GET, if that has been left out. */
void read_lifted_tests(PlanReader *reader, const json_t *node, JoinCondition *condition);

/* joined_columns.c */

/* If both are stored columns whose keys SQL's equality would not match as `join` does, replaces
 * them by texts that it does, and returns true. */
bool joined_columns_match(PlanReader *reader, Expr sides[SIDES]);
