/* Reads WITH queries, and the joins into which DuckDB has turned subqueries.
 *
 * A correlated subquery is a delim join (Neumann and Kemper, 2015). Its right input reads the
 * distinct values of the correlated columns of its left input, as a DELIM_GET, and is then joined
 * to the left input on those columns. */
#include "datasets/sql/serialized/reader.h"

static SharedInput *share(PlanReader *reader, const json_t *owner, const json_t *json,
                          SharedInput *earlier) {
    SharedInput *shared = region_new(reader->region, sizeof *shared);
    *shared = (SharedInput){owner, json, read_operator(reader, json), .earlier = earlier};
    return shared;
}

static Expr renamed(LogicalPlan *plan, LogicalOp *op, Expr column) {
    return expr_of_column(plan->region, logical_define(plan, op, (Definition){.expr = column}));
}

/* A table is simply scanned again, and so stays stored as the user has said. */
static Relation read_shared(PlanReader *reader, SharedInput *shared) {
    bool is_first = !shared->is_read;
    shared->is_read = true;
    if (is_first) {
        shared->is_scan = logical_is_scan(shared->relation.op);
    }
    if (shared->is_scan) {
        return is_first ? shared->relation : read_operator(reader, shared->json);
    }
    relation_compute(reader->plan, &shared->relation);
    logical_share(reader->plan, shared->relation.op);
    Relation copy = {.op = logical_add(reader->plan, (LogicalOp){LOGICAL_SHARED_READ,
                                                                 .inputs = {shared->relation.op}})};
    for (size_t i = 0; i < shared->relation.outputs.count; i++) {
        LIST_ADD_IN(reader->region, &copy.outputs,
                    renamed(reader->plan, copy.op, shared->relation.outputs.items[i]));
    }
    for (size_t i = 0; i < shared->relation.order.count; i++) {
        SortKey key = shared->relation.order.items[i];
        LIST_ADD_IN(reader->region, &copy.order,
                    {renamed(reader->plan, copy.op, key.expr), key.direction});
    }
    return copy;
}

Relation read_with(PlanReader *reader, const json_t *node) {
    SharedInput *outer = reader->with;
    reader->with = share(reader, node, json_child(node, 0), outer);
    Relation relation = read_operator(reader, json_child(node, 1));
    reader->with = outer;
    return relation;
}

Relation read_with_reference(PlanReader *reader, const json_t *node) {
    for (SharedInput *with = reader->with; with; with = with->earlier) {
        if (syntax_integer(with->owner, "table_index") == syntax_integer(node, "cte_index")) {
            return read_shared(reader, with);
        }
    }
    session_refuse(reader->session, "a plan that reads a WITH query outside its scope");
    return read_nothing(reader);
}

Relation read_delim_get(PlanReader *reader, const json_t *node) {
    (void)node;
    if (!reader->delim) {
        session_refuse(reader->session, "a correlated subquery of this shape");
        return read_nothing(reader);
    }
    Relation rows = read_shared(reader, reader->delim);
    const json_t *columns = syntax_member(reader->delim->owner, "duplicate_eliminated_columns");
    return logical_group(reader->plan, rows.op, read_expressions(reader, &rows.outputs, columns),
                         (Counts){0});
}

static size_t count_delim_gets(const json_t *node) {
    size_t count = json_is_operator(node, "DELIM_GET");
    for (size_t i = 0; i < syntax_count(node, "children"); i++) {
        count += count_delim_gets(json_child(node, i));
    }
    return count;
}

static Side delim_side(const json_t *join) {
    return json_is_operator(json_child(join, LEFT), "DELIM_GET") ? LEFT : RIGHT;
}

static const json_t *operand_of(const json_t *test, Side side) {
    return syntax_member(test, side == LEFT ? "left" : "right");
}

static bool is_column(const json_t *node, Wide index) {
    return syntax_is(node, "type", "BOUND_REF") && syntax_integer(node, "index") == index;
}

/* The join's condition on this column of its DELIM_GET, or NULL. */
static const json_t *find_test(const json_t *join, size_t column) {
    for (size_t i = 0; i < syntax_count(join, "conditions"); i++) {
        const json_t *test = syntax_item(join, "conditions", i);
        if (is_column(operand_of(test, delim_side(join)), column)) {
            return test;
        }
    }
    return NULL;
}

static bool is_exists(const json_t *join) {
    bool is = true;
    for (size_t i = 0; i < syntax_count(join, "conditions"); i++) {
        is &= syntax_is(syntax_item(join, "conditions", i), "comparison",
                        "COMPARE_NOT_DISTINCT_FROM");
    }
    return is;
}

/* Whether each column of the DELIM_GET has one condition, which can move up to the delim join. */
static bool can_lift_tests(const json_t *delim_join, const json_t *join) {
    const json_t *columns = syntax_member(delim_join, "duplicate_eliminated_columns");
    bool can = syntax_count(join, "conditions") == json_array_size(columns), has_equality = false;
    for (size_t i = 0; can && i < json_array_size(columns); i++) {
        bool is_equality = syntax_is(find_test(join, i), "comparison", "COMPARE_EQUAL");
        has_equality |= is_equality;
        can = is_equality || (find_test(join, i) && is_exists(delim_join) &&
                              is_column(operand_of(syntax_item(delim_join, "conditions", i), LEFT),
                                        syntax_integer(json_array_get(columns, i), "index")));
    }
    return can && has_equality;
}

/* An EXISTS that only compares its columns with the outer query's is one semi join in any database.
 * DuckDB first joins the subquery's rows to the DELIM_GET. Returns that join, or NULL. */
static const json_t *find_idle_join(const json_t *delim_join) {
    const json_t *join = json_child(delim_join, RIGHT);
    bool is_idle = word_list_contains("SEMI ANTI MARK", syntax_text(delim_join, "join_type")) &&
                   count_delim_gets(join) == 1;
    while (json_is_operator(join, "PROJECTION") ||
           (json_is_operator(join, "FILTER") && !syntax_count(join, "expressions"))) {
        join = json_child(join, 0);
    }
    is_idle &= json_is_operator(join, "COMPARISON_JOIN") && syntax_is(join, "join_type", "INNER") &&
               json_is_operator(json_child(join, delim_side(join)), "DELIM_GET") &&
               !syntax_member(join, "predicate");
    return is_idle && can_lift_tests(delim_join, join) ? join : NULL;
}

/* What the DELIM_GET's columns are compared with stands for them. */
Relation read_idle_delim_join(PlanReader *reader, const json_t *node) {
    Region *region = reader->region;
    Side side = delim_side(node);
    Relation rows = read_operator(reader, json_child(node, other_side(side)));
    Exprs keys = {0};
    for (size_t column = 0; column < syntax_count(node, "conditions"); column++) {
        const json_t *test = find_test(node, column);
        Expr key = read_uncast(reader, &rows.outputs, operand_of(test, other_side(side)));
        if (syntax_is(test, "comparison", "COMPARE_EQUAL")) {
            rows.op = logical_filter_nulls(reader->plan, rows.op, key);
        }
        LIST_ADD_IN(region, &keys, key);
    }
    rows.outputs = side == LEFT ? exprs_concatenated(region, keys, rows.outputs)
                                : exprs_concatenated(region, rows.outputs, keys);
    return rows;
}

void read_lifted_tests(PlanReader *reader, const json_t *node, JoinCondition *condition) {
    const json_t *join =
        reader->delim && reader->delim->owner == node ? reader->idle_delim_join : NULL;
    for (size_t i = 0; i < syntax_count(join, "conditions"); i++) {
        JoinTest lifted = {
            .comparison = read_comparison(reader, syntax_text(find_test(join, i), "comparison"))};
        if (strcmp(lifted.comparison, "=") != 0) {
            condition->tests.items[i].comparison =
                (delim_side(join) == LEFT ? lifted : join_test_turned(lifted)).comparison;
        }
    }
}

Relation read_delim_join(PlanReader *reader, const json_t *node) {
    if (json_is_true(syntax_member(node, "delim_flipped"))) {
        session_refuse(reader->session, "a correlated subquery of this shape");
    }
    SharedInput *left = share(reader, node, json_child(node, LEFT), NULL), *outer = reader->delim;
    const json_t *outer_idle = reader->idle_delim_join;
    reader->idle_delim_join = reader->plan->uses_ranks ? find_idle_join(node) : NULL;
    reader->delim = left;
    Relation joined = read_join_of(
        reader, node, reader->idle_delim_join ? left->relation : read_shared(reader, left));
    reader->delim = outer;
    reader->idle_delim_join = outer_idle;
    return joined;
}

/* The ranks find the rows that have a partner. For the others, IN is false or NULL, as the
 * subquery's other rows decide, and DuckDB looks at those. */
Relation read_mark_join(PlanReader *reader, const json_t *node, Relation left) {
    SharedInput *right = share(reader, node, json_child(node, RIGHT), NULL);
    Relation inputs[] = {left, right->relation};
    JoinCondition condition = read_condition(reader, inputs, node);
    if (!reader->plan->uses_ranks || !join_condition_has_keys(&condition)) {
        return relation_mark(reader->plan, inputs, condition);
    }
    if (is_exists(node)) {
        return relation_match(reader->plan, inputs, condition);
    }
    inputs[RIGHT] = read_shared(reader, right);
    inputs[LEFT] = relation_match(reader->plan, inputs, read_condition(reader, inputs, node));
    Expr has_partner = inputs[LEFT].outputs.items[--inputs[LEFT].outputs.count];
    inputs[RIGHT] = read_shared(reader, right);
    Relation marked = relation_mark(reader->plan, inputs, read_condition(reader, inputs, node));
    Expr *mark = &marked.outputs.items[marked.outputs.count - 1];
    const char *label = mark->label;
    *mark = EXPR(reader->region, "BOOLEAN", "(? OR (? AND NULL))", has_partner,
                 EXPR(reader->region, "BOOLEAN", "? IS NULL", *mark));
    mark->label = label;
    return marked;
}
