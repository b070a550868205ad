/* Binds GROUP BY, DISTINCT and the aggregate functions. */
#include "datasets/sql/bind/binder.h"

#include <stdlib.h>

static const SqlType COUNT_TYPE = {"BIGINT", true, 0};

/* With grouping sets a group is NULL in some rows whatever it was, so it is a new value. */
static void add_group(Tree *tree, Grouping *grouping, const Expr *written, const char *role) {
    TreeNode *node = &tree->nodes[grouping->node];
    ValueSlot *slot = tree_carry(tree, node->inputs[LEFT], written, role);
    size_t place = slots_add(tree->region, &node->slots, slot);
    if (node->sets.count && (place != grouping->written.count || !written->anchors)) {
        session_refuse(tree->session,
                       "a constant, or one value under two names, in CUBE, ROLLUP or "
                       "GROUPING SETS");
    }
    Expr grouped = {EXPR_GROUPED, .node = grouping->node, .anchors = node_bit(grouping->node)};
    LIST_ADD_IN(tree->region, &grouping->written, written);
    LIST_ADD_IN(tree->region, &grouping->results,
                node->sets.count ? tree_result(tree, grouping->node, slot)
                                 : expr_wrap(tree->region, grouped, written));
}

static Grouping add_aggregate_node(Tree *tree, JoinGraph *relation) {
    Grouping grouping = {.node = tree_add_aggregate(tree, join_graph_seal(tree, relation))};
    *relation = join_graph_of(tree, grouping.node);
    return grouping;
}

Grouping bind_distinct(Tree *tree, const Scope *outputs, JoinGraph *relation) {
    Grouping grouping = add_aggregate_node(tree, relation);
    for (size_t i = 0; i < outputs->count; i++) {
        add_group(tree, &grouping, outputs->items[i].expr, "DISTINCT on");
    }
    return grouping;
}

static void bind_sets(Tree *tree, const json_t *select, TreeNode *node) {
    size_t count = syntax_count(select, "group_sets");
    if (count > MAX_GROUPING_SETS ||
        syntax_count(select, "group_expressions") > MAX_GROUP_COLUMNS) {
        session_refuse(tree->session, "more than %d grouping sets, or %d columns to group by",
                       MAX_GROUPING_SETS, MAX_GROUP_COLUMNS);
        return;
    }
    for (size_t i = 0; i < count && count > 1; i++) {
        const json_t *members = syntax_item(select, "group_sets", i);
        uint32_t set = 0;
        for (size_t m = 0; m < json_array_size(members); m++) {
            set |= 1U << json_integer_value(json_array_get(members, m));
        }
        LIST_ADD_IN(tree->region, &node->sets, set);
    }
}

static void group_by_all(Tree *tree, Grouping *grouping, const Scope *outputs) {
    bool has_aggregate = false;
    for (size_t i = 0; i < outputs->count; i++) {
        const Expr *output = outputs->items[i].expr;
        has_aggregate |= output->has_aggregate;
        if (!output->has_aggregate && expr_has_names(output)) {
            add_group(tree, grouping, output, "GROUP BY");
        }
    }
    if (!has_aggregate && !grouping->written.count) { /* DuckDB would not group at all */
        session_refuse(tree->session, "GROUP BY ALL of nothing but constants");
    }
}

Grouping bind_group_by(const BindContext *context, const json_t *select, const Scope *outputs,
                       JoinGraph *relation) {
    Tree *tree = context->tree;
    Grouping grouping = add_aggregate_node(tree, relation);
    bind_sets(tree, select, &tree->nodes[grouping.node]);
    for (size_t i = 0; i < syntax_count(select, "group_expressions"); i++) {
        const json_t *group = syntax_item(select, "group_expressions", i);
        const Expr *output = output_at_position(outputs, group);
        add_group(tree, &grouping, output ? output : bind_scalar(context, group), "GROUP BY");
    }
    if (syntax_is(select, "aggregate_handling", "FORCE_AGGREGATES")) {
        group_by_all(tree, &grouping, outputs);
    }
    return grouping;
}

static const Expr *add_function(Tree *tree, size_t number, Function function, const Expr *call) {
    TreeNode *node = &tree->nodes[number];
    const Expr *input = call->arguments.count ? call->arguments.items[0] : NULL;
    ValueSlot *argument =
        input ? tree_carry(tree, node->inputs[LEFT], input, "an aggregate of") : NULL;
    for (size_t i = 0; i < node->aggregates.count; i++) {
        const TreeAggregate *known = &node->aggregates.items[i];
        if (known->function == function && known->argument == argument) {
            return known->expr;
        }
    }
    if (function == FUNCTION_SUM && argument && !argument->type.is_number) {
        session_refuse(
            tree->session,
            "a sum or average of %s, which is %s. Sums are exact, so CAST it to a DECIMAL",
            argument->label, argument->type.name);
    }
    ValueSlot *result =
        tree_add_slot(tree, expr_label(tree->region, call),
                      function < FUNCTION_SUM ? COUNT_TYPE : tree_type_of(tree, call));
    result->is_wide = function == FUNCTION_SUM;
    if (function > FUNCTION_SUM && argument) {
        tree_check_order(tree, input);
        slot_share_domain(argument, result);
    }
    const Expr *expr = tree_result(tree, number, result);
    LIST_ADD_IN(tree->region, &node->aggregates, (TreeAggregate){function, argument, result, expr});
    return expr;
}

/* DuckDB divides in long double, but in double for the types that it stores in 16 bits. */
static bool is_short(SqlType type) {
    return word_list_contains("TINYINT UTINYINT SMALLINT", type.name) ||
           (strstr(type.name, "DECIMAL(") && strtol(strchr(type.name, '(') + 1, NULL, 10) <= 4);
}

static const Expr *add_average(Tree *tree, size_t node, const Expr *call) {
    const Expr *input = call->arguments.items[0];
    ValueSlot *average =
        tree_add_slot(tree, expr_label(tree->region, call), (SqlType){.name = "DOUBLE"});
    average->sum =
        add_function(tree, node, FUNCTION_SUM, expr_call(tree->region, "sum(?)", input, NULL))
            ->slot;
    average->count =
        add_function(tree, node, FUNCTION_COUNT, expr_call(tree->region, "count(?)", input, NULL))
            ->slot;
    average->divides_in_double = is_short(tree_type_of(tree, input));
    return tree_result(tree, node, average);
}

/* GROUPING() has a bit for each argument that the row's set leaves out. */
static const Expr *lift_grouping_call(Tree *tree, const Grouping *grouping, const Expr *call) {
    TreeNode *node = &tree->nodes[grouping->node];
    if (!node->sets.count) {
        return expr_literal(tree->region, "CAST(0 AS BIGINT)", NULL);
    }
    Text form = {0};
    for (size_t s = 0; s < node->sets.count; s++) {
        unsigned long long bits = 0;
        for (size_t i = 0; i < call->arguments.count; i++) {
            size_t group = exprs_find(&grouping->written, call->arguments.items[i]);
            if (group == grouping->written.count) {
                session_refuse(tree->session, "GROUPING of something that is not grouped by");
            }
            bits = bits << 1 | !((uint64_t)node->sets.items[s] >> group & 1);
        }
        text_printf(&form, "%s%llu", s ? ", " : "CAST([", bits);
    }
    text_printf(&form, "][? + 1] AS BIGINT)");
    if (!node->set_number) {
        node->set_number = tree_add_slot(tree, "grouping set", COUNT_TYPE);
    }
    Expr lifted = *expr_call(tree->region, region_text(tree->region, &form),
                             tree_result(tree, grouping->node, node->set_number), NULL);
    lifted.label = expr_label(tree->region, call);
    return expr_make(tree->region, lifted);
}

const Expr *grouping_lift(Tree *tree, const Grouping *grouping, const Expr *expr) {
    if (session_failed(tree->session) || (!expr->has_aggregate && !expr_has_names(expr))) {
        return expr;
    }
    size_t group = exprs_find(&grouping->written, expr);
    if (group < grouping->written.count) {
        return grouping->results.items[group];
    }
    if (expr->kind == EXPR_GROUPING) {
        return lift_grouping_call(tree, grouping, expr);
    }
    if (expr->kind == EXPR_AGGREGATE) {
        return expr->is_average ? add_average(tree, grouping->node, expr)
                                : add_function(tree, grouping->node, expr->function, expr);
    }
    if (expr->kind != EXPR_CALL) {
        session_refuse(tree->session, "%s, which is neither grouped by nor aggregated",
                       expr_label(tree->region, expr));
        return expr;
    }
    Expr lifted = {EXPR_CALL, expr->form, .test = expr->test};
    for (size_t i = 0; i < expr->arguments.count; i++) {
        LIST_ADD_IN(tree->region, &lifted.arguments,
                    grouping_lift(tree, grouping, expr->arguments.items[i]));
    }
    return expr_make(tree->region, lifted);
}
