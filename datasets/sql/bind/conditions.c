/* Binds WHERE, HAVING and ON. EXISTS and IN become semi joins, and their negations anti joins. */
#include "datasets/sql/bind/binder.h"

typedef LIST(const json_t *) Conjuncts;

static void split(Region *region, const json_t *condition, Conjuncts *parts) {
    if (syntax_is(condition, "type", "CONJUNCTION_AND")) {
        for (size_t i = 0; i < syntax_count(condition, "children"); i++) {
            split(region, syntax_item(condition, "children", i), parts);
        }
    } else if (condition) {
        LIST_ADD_IN(region, parts, condition);
    }
}

static const Expr *bind_value(const BindContext *context, const json_t *node) {
    const Expr *expr = bind_scalar(context, node);
    return context->having ? grouping_lift(context->tree, context->having, expr) : expr;
}

/* As 1 = 1 is, with which programs start a list of conditions. */
static bool is_always_true(Tree *tree, const Expr *condition) {
    return !condition->anchors &&
           session_text(tree->session, expr_select_on_nulls(tree->region, "CASE WHEN ", condition,
                                                            " THEN 'true' END", 0));
}

void bind_conjuncts(const BindContext *context, const json_t *condition, Exprs *conjuncts) {
    Conjuncts parts = {0};
    split(context->tree->region, condition, &parts);
    for (size_t i = 0; i < parts.count; i++) {
        const Expr *conjunct = bind_value(context, parts.items[i]);
        if (!is_always_true(context->tree, conjunct)) {
            LIST_ADD_IN(context->tree->region, conjuncts, conjunct);
        }
    }
}

/* The subquery under any number of NOTs, or NULL. */
static const json_t *find_subquery(const json_t *condition, bool *is_negated) {
    for (*is_negated = false; syntax_is(condition, "type", "OPERATOR_NOT"); *is_negated ^= true) {
        condition = syntax_item(condition, "children", 0);
    }
    return syntax_is(condition, "class", "SUBQUERY") ? condition : NULL;
}

/* What stands before IN: one value, or a row of them. */
static Exprs bind_sought(const BindContext *context, const json_t *subquery) {
    const json_t *sought = syntax_member(subquery, "child");
    Exprs values = {0};
    if (syntax_is(sought, "function_name", "row")) {
        for (size_t i = 0; i < syntax_count(sought, "children"); i++) {
            LIST_ADD_IN(context->tree->region, &values,
                        bind_value(context, syntax_item(sought, "children", i)));
        }
    } else if (sought) {
        LIST_ADD_IN(context->tree->region, &values, bind_value(context, sought));
    }
    return values;
}

static BoundBlock bind_inner(const BindContext *context, const json_t *subquery,
                             Exprs *correlated) {
    /* Within HAVING it sees no outer columns, which would have to be lifted. */
    const BindContext closed = {context->tree, context->tables, context->with,
                                .scope = &(Scope){0}};
    return bind_subquery(context->having ? &closed : context,
                         syntax_select(syntax_member(subquery, "subquery")), correlated);
}

/* A correlated x NOT IN (SELECT y ...) also drops a row if one of its own ys is NULL, or if it has
 * any and x is NULL. Each is one more anti join. */
static void drop_unknowns(const BindContext *context, const json_t *subquery, const Expr *sought,
                          JoinGraph *relation) {
    Tree *tree = context->tree;
    for (Side side = LEFT; side < SIDES; side++) {
        Exprs on = {0};
        BoundBlock inner = bind_inner(context, subquery, &on);
        if (session_failed(tree->session)) {
            return;
        }
        const Expr *value = side == LEFT ? sought : inner.scope.items[0].expr;
        LIST_ADD_IN(tree->region, &on, expr_call(tree->region, "(? IS NULL)", value, NULL));
        join_require_key(tree, join_graph_join(tree, relation, JOIN_ANTI, &inner.relation, &on));
    }
}

static void apply_subquery(const BindContext *context, const json_t *subquery, bool is_negated,
                           JoinGraph *relation) {
    Tree *tree = context->tree;
    Exprs sought = bind_sought(context, subquery), on = {0};
    BoundBlock inner = bind_inner(context, subquery, &on);
    bool is_not_in = is_negated && sought.count;
    if (is_not_in && sought.count > 1) {
        session_refuse(tree->session, "NOT IN on several columns; NOT EXISTS can take its place");
    } else if (sought.count && sought.count != inner.scope.count) {
        session_refuse(tree->session, "IN on a struct");
    }
    if (session_failed(tree->session)) {
        return;
    }
    JoinType type = is_not_in && !on.count ? JOIN_NOT_IN : is_negated ? JOIN_ANTI : JOIN_SEMI;
    size_t join = join_graph_join(tree, relation, type, &inner.relation, &on);
    for (size_t i = 0; i < sought.count; i++) {
        join_add_key(tree, join, sought.items[i], inner.scope.items[i].expr);
    }
    join_require_key(tree, join);
    if (is_not_in && on.count) {
        drop_unknowns(context, subquery, sought.items[0], relation);
    }
}

void bind_filter(const BindContext *context, const json_t *condition, JoinGraph *relation,
                 Exprs *correlated) {
    Tree *tree = context->tree;
    NodeSet own = 0;
    for (size_t i = 0; i < relation->pieces.count; i++) {
        own |= tree->nodes[relation->pieces.items[i]].subtree;
    }
    Conjuncts parts = {0};
    split(tree->region, condition, &parts);
    Exprs filters = {0};
    bool is_negated = false;
    for (size_t i = 0; i < parts.count; i++) {
        if (!find_subquery(parts.items[i], &is_negated)) {
            bind_conjuncts(context, parts.items[i], &filters);
        }
    }
    for (size_t i = 0; i < filters.count; i++) {
        bool is_correlated = correlated && (filters.items[i]->anchors & ~own);
        LIST_ADD_IN(tree->region, (is_correlated ? correlated : &relation->pending),
                    filters.items[i]);
    }
    join_graph_connect(tree, relation);
    for (size_t i = 0; i < parts.count; i++) {
        const json_t *subquery = find_subquery(parts.items[i], &is_negated);
        if (subquery) {
            apply_subquery(context, subquery, is_negated, relation);
        }
    }
}
