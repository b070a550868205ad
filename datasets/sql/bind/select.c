/* Binds a SELECT, clause by clause in the order in which SQL applies them. */
#include "datasets/sql/bind/binder.h"

typedef struct {
    JoinGraph relation;
    Scope outputs;
    Exprs order;
    Names directions;
} Select;

static const json_t *find_modifier(const json_t *select, const char *type) {
    for (size_t i = 0; i < syntax_count(select, "modifiers"); i++) {
        if (syntax_is(syntax_item(select, "modifiers", i), "type", type)) {
            return syntax_item(select, "modifiers", i);
        }
    }
    return NULL;
}

const Expr *output_at_position(const Scope *outputs, const json_t *node) {
    const json_t *value = syntax_member(node, "value");
    json_int_t position = json_integer_value(syntax_member(value, "value"));
    bool is_position =
        word_list_contains("INTEGER BIGINT", syntax_text(syntax_member(value, "type"), "id"));
    return is_position && position > 0 && (size_t)position <= outputs->count
               ? outputs->items[position - 1].expr
               : NULL;
}

static void expand_star(const BindContext *context, const json_t *star, Scope *outputs) {
    size_t before = outputs->count;
    for (size_t i = 0; i < context->scope->count; i++) {
        const ScopeColumn *column = &context->scope->items[i];
        if (scope_column_is_in(column, syntax_text(star, "relation_name"))) {
            LIST_ADD_IN(context->tree->region, outputs,
                        (ScopeColumn){"", column->name, .expr = column->expr});
        }
    }
    if (outputs->count == before || *syntax_text(star, "alias") ||
        json_is_true(syntax_member(star, "columns"))) {
        session_refuse(context->tree->session, "COLUMNS, or * on anything but a table");
    }
}

static Scope bind_outputs(BindContext context) {
    Scope outputs = {0};
    for (size_t i = 0; i < json_array_size(context.select_list); i++) {
        const json_t *item = json_array_get(context.select_list, i);
        if (syntax_is(item, "class", "STAR")) {
            expand_star(&context, item, &outputs);
            continue;
        }
        const char *name = syntax_text(item, "alias");
        name = *name ? name
                     : syntax_word(item, "column_names", syntax_count(item, "column_names") - 1);
        context.alias_count = i;
        LIST_ADD_IN(context.tree->region, &outputs,
                    (ScopeColumn){"", name, .expr = bind_scalar(&context, item)});
    }
    return outputs;
}

/* Here an output's name goes before a column's. */
static const Expr *bind_sort_key(const BindContext *context, const Scope *outputs,
                                 const json_t *key) {
    const Expr *found = output_at_position(outputs, key);
    const char *name = syntax_word(key, "column_names", 0);
    for (size_t i = 0; i < outputs->count && syntax_count(key, "column_names") == 1; i++) {
        size_t place = 0;
        if (scope_find(&(Scope){&outputs->items[i], .count = 1}, "", name, &place)) {
            if (found && !expr_reads_same(found, outputs->items[i].expr)) {
                session_refuse(context->tree->session, "ORDER BY %s, which names two outputs",
                               span_shown(span_of(name), 60).text);
            }
            found = outputs->items[i].expr;
        }
    }
    return found ? found : bind_scalar(context, key);
}

static void bind_order(const BindContext *context, const json_t *order, Select *bound) {
    Region *region = context->tree->region;
    for (size_t i = 0; i < syntax_count(order, "orders"); i++) {
        const json_t *item = syntax_item(order, "orders", i);
        const json_t *key = syntax_member(item, "expression");
        const char *direction = region_printf(
            region, "%s NULLS %s", syntax_is(item, "type", "DESCENDING") ? "DESC" : "ASC",
            strstr(syntax_text(item, "null_order"), "FIRST") ? "FIRST" : "LAST");
        bool is_all = syntax_is(key, "class", "STAR") && syntax_count(order, "orders") == 1 &&
                      json_is_true(syntax_member(key, "columns"));
        for (size_t output = 0; output < (is_all ? bound->outputs.count : 1); output++) {
            LIST_ADD_IN(region, &bound->order,
                        is_all ? bound->outputs.items[output].expr
                               : bind_sort_key(context, &bound->outputs, key));
            LIST_ADD_IN(region, &bound->directions, direction);
        }
    }
}

static bool is_aggregated(const json_t *select, const Select *bound) {
    bool found = syntax_count(select, "group_sets") || syntax_member(select, "having") ||
                 syntax_is(select, "aggregate_handling", "FORCE_AGGREGATES");
    for (size_t i = 0; i < bound->outputs.count; i++) {
        found |= bound->outputs.items[i].expr->has_aggregate;
    }
    for (size_t i = 0; i < bound->order.count; i++) {
        found |= bound->order.items[i]->has_aggregate;
    }
    return found;
}

/* What is sorted by an output stays that very output. */
static void lift_all(Tree *tree, const Grouping *grouping, Select *bound) {
    Exprs written = {0};
    for (size_t i = 0; i < bound->outputs.count; i++) {
        LIST_ADD_IN(tree->region, &written, bound->outputs.items[i].expr);
        bound->outputs.items[i].expr = grouping_lift(tree, grouping, written.items[i]);
    }
    for (size_t i = 0; i < bound->order.count; i++) {
        size_t output = exprs_find(&written, bound->order.items[i]);
        bound->order.items[i] = output < written.count
                                    ? bound->outputs.items[output].expr
                                    : grouping_lift(tree, grouping, bound->order.items[i]);
    }
}

/* All but DISTINCT and LIMIT. */
static Select bind_select(const BindContext *around, const json_t *select, Exprs *correlated) {
    Tree *tree = around->tree;
    const json_t *entries = syntax_member(syntax_member(select, "cte_map"), "map");
    With with = {entries, json_array_size(entries), around->with};
    BindContext context = {tree, around->tables, .with = &with};
    BoundBlock from = bind_from(&context, syntax_member(select, "from_table"));
    context.scope = &from.scope;
    context.select_list = syntax_member(select, "select_list");
    context.alias_count = json_array_size(context.select_list);
    context.outer = correlated ? around : NULL;

    bind_filter(&context, syntax_member(select, "where_clause"), &from.relation, correlated);
    Select bound = {from.relation, .outputs = bind_outputs(context)};
    bind_order(&context, find_modifier(select, "ORDER_MODIFIER"), &bound);
    if (is_aggregated(select, &bound)) {
        if (correlated && correlated->count) {
            session_refuse(tree->session, "an aggregate in a correlated subquery");
        }
        Grouping grouping = bind_group_by(&context, select, &bound.outputs, &bound.relation);
        lift_all(tree, &grouping, &bound);
        context.having = &grouping;
        bind_filter(&context, syntax_member(select, "having"), &bound.relation, NULL);
    }
    return bound;
}

static void apply_distinct(Tree *tree, Select *bound) {
    Grouping grouping = bind_distinct(tree, &bound->outputs, &bound->relation);
    lift_all(tree, &grouping, bound);
}

BoundBlock bind_subquery(const BindContext *context, const json_t *select, Exprs *correlated) {
    Tree *tree = context->tree;
    if (find_modifier(select, "ORDER_MODIFIER") || find_modifier(select, "LIMIT_MODIFIER")) {
        session_refuse(tree->session, "ORDER BY or LIMIT in a subquery");
    }
    Select bound = bind_select(context, select, correlated);
    if (find_modifier(select, "DISTINCT_MODIFIER") && !correlated) { /* EXISTS and IN ignore it */
        apply_distinct(tree, &bound);
    }
    for (size_t i = 0; i < bound.outputs.count; i++) {
        ScopeColumn *output = &bound.outputs.items[i];
        bool is_computed = *output->name && !expr_is_bare(output->expr);
        Expr named = {EXPR_NAMED, .label = is_computed ? output->name : NULL};
        output->expr = expr_wrap(tree->region, named, output->expr);
    }
    return (BoundBlock){bound.relation, bound.outputs};
}

/* Whether DISTINCT can be an operator. If not, it is the coordinator's. */
static bool can_spread_distinct(Tree *tree, Select *bound) {
    size_t root = join_graph_settle(tree, &bound->relation);
    bool can = !bound->relation.pending.count;
    for (size_t i = 0; i < bound->outputs.count; i++) {
        can &= tree_can_carry(tree, root, bound->outputs.items[i].expr);
    }
    return can;
}

static void require_sorting_outputs(Tree *tree, const Select *bound) {
    for (size_t i = 0; i < bound->order.count; i++) {
        bool is_output = false;
        for (size_t output = 0; output < bound->outputs.count; output++) {
            is_output |=
                expr_computes_same(bound->outputs.items[output].expr, bound->order.items[i]);
        }
        if (!is_output) {
            session_refuse(tree->session, "DISTINCT with ORDER BY %s, which is not selected",
                           expr_label(tree->region, bound->order.items[i]));
        }
    }
}

FinalSteps bind_statement(Tree *tree, const SqlTables *tables, const json_t *select) {
    const BindContext context = {tree, tables, .scope = &(Scope){0}};
    Select bound = bind_select(&context, select, NULL);
    FinalSteps finish = {.is_distinct = find_modifier(select, "DISTINCT_MODIFIER") != NULL};
    if (finish.is_distinct && can_spread_distinct(tree, &bound)) {
        apply_distinct(tree, &bound);
        finish.is_distinct = false;
    } else if (finish.is_distinct) {
        require_sorting_outputs(tree, &bound);
    }
    finish.root = join_graph_settle(tree, &bound.relation);
    finish.outputs = bound.outputs;
    finish.filters = bound.relation.pending;
    finish.order = bound.order;
    finish.directions = bound.directions;
    const json_t *modifier = find_modifier(select, "LIMIT_MODIFIER");
    const json_t *limit = syntax_member(modifier, "limit"),
                 *offset = syntax_member(modifier, "offset");
    for (size_t i = 0; modifier && i < finish.order.count; i++) { /* it picks the rows */
        tree_check_order(tree, finish.order.items[i]);
    }
    finish.limit = limit ? bind_scalar(&context, limit) : NULL;
    finish.offset = offset ? bind_scalar(&context, offset) : NULL;
    if (syntax_count(select, "modifiers") >
        (size_t)(modifier != NULL) + (find_modifier(select, "ORDER_MODIFIER") != NULL) +
            (find_modifier(select, "DISTINCT_MODIFIER") != NULL)) {
        session_refuse(tree->session, "a second ORDER BY or LIMIT");
    }
    return finish;
}
