#include "datasets/sql/tree/tree.h"

#include "datasets/sql/syntax.h"

#include <stdlib.h>

static size_t add_node(Tree *tree, TreeNode node) {
    if (tree->node_count == NOWHERE) {
        session_refuse(tree->session, "more than %d tables, joins and aggregates", NOWHERE);
        return NOWHERE;
    }
    node.subtree |= node_bit(tree->node_count);
    tree->nodes[tree->node_count] = node;
    return tree->node_count++;
}

static const Expr *add_leaf(Tree *tree, Expr leaf) {
    leaf.form = region_printf(tree->region, "v%zu", tree->leaf_count++);
    leaf.anchors = node_bit(leaf.node);
    return expr_make(tree->region, leaf);
}

size_t tree_add_scan(Tree *tree, const SqlTable *table, const char *name) {
    size_t number = add_node(tree, (TreeNode){OPERATOR_SCAN, .table = table, .name = name});
    for (size_t i = 0; i < table->columns.count && !session_failed(tree->session); i++) {
        const Heading *heading = &table->columns.items[i];
        const char *label = region_printf(tree->region, "%s.%s", name, heading->name);
        LIST_ADD_IN(tree->region, &tree->nodes[number].columns,
                    add_leaf(tree, (Expr){EXPR_COLUMN, .label = label, .type = heading->type,
                                          .node = number, .table_place = i,
                                          .stored = table->stored.items[i].value}));
    }
    return number;
}

size_t tree_add_join(Tree *tree, JoinType type, size_t left, size_t right) {
    NodeSet below = tree->nodes[left].subtree | tree->nodes[right].subtree;
    return add_node(tree, (TreeNode){OPERATOR_JOIN, {left, right}, below, .type = type});
}

size_t tree_add_aggregate(Tree *tree, size_t input) {
    return add_node(tree,
                    (TreeNode){OPERATOR_AGGREGATE, {input}, .subtree = tree->nodes[input].subtree});
}

static SqlType type_named(const char *name) {
    static const char integers[] = "\"NULL\" BOOLEAN TINYINT SMALLINT INTEGER BIGINT HUGEINT "
                                   "UTINYINT USMALLINT UINTEGER UBIGINT";
    bool is_decimal = strstr(name, "DECIMAL(") == name && name[strlen(name) - 1] == ')';
    return (SqlType){name, is_decimal || word_list_contains(integers, name),
                     is_decimal ? (int)strtol(strchr(name, ',') + 1, NULL, 10) : 0};
}

SqlType tree_type_of(Tree *tree, const Expr *expr) {
    const char *name = expr_core(expr)->type;
    if (!name) {
        name = session_text(tree->session,
                            expr_select_on_nulls(tree->region, "typeof(", expr, ")", 0));
    }
    return type_named(name ? name : "BIGINT");
}

const SqlColumn *tree_column_of(const Tree *tree, const Expr *expr) {
    const Expr *core = expr_core(expr);
    const SqlColumn *column = core->kind == EXPR_COLUMN
                                  ? &tree->nodes[core->node].table->stored.items[core->table_place]
                                  : NULL;
    return column && column->value == core->stored ? column : NULL;
}

void tree_check_order(Tree *tree, const Expr *expr) {
    const SqlColumn *column = session_failed(tree->session) ? NULL : tree_column_of(tree, expr);
    if (!column || !column->typing || column->question || column->typing->seen.is_text ||
        tree->request->key_type != KEY_TYPE_DETECT || !typing_is_text(column)) {
        return;
    }
    const SqlTable *table = tree->nodes[expr_core(expr)->node].table;
    const char *pair =
        typing_find_misordered(tree->session, table->source, column, table->options.notation);
    if (pair) {
        session_fail(tree->session,
                     "it orders %s, which is text, so that %s; CAST it, or add --key-type loose to "
                     "read numbers and dates as such, or --key-type strict to order it as text",
                     expr_label(tree->region, expr), span_shown(span_of(pair), 100).text);
    }
}

ValueSlot *tree_add_slot(Tree *tree, const char *label, SqlType type) {
    ValueSlot *slot = region_new(tree->region, sizeof *slot);
    *slot = (ValueSlot){tree->slots.count, label, type, .domain = slot};
    LIST_ADD_IN(tree->region, &tree->slots, slot);
    return slot;
}

const Expr *tree_result(Tree *tree, size_t node, ValueSlot *slot) {
    return add_leaf(tree, (Expr){EXPR_RESULT, .label = slot->label, .type = slot->type.name,
                                 .node = node, .slot = slot, .makers = node_bit(node)});
}

const Expr *tree_guard(Tree *tree, size_t join, Side side, const Expr *expr) {
    if (expr_is_bare(expr)) {
        return expr;
    }
    size_t input = tree->nodes[join].inputs[side];
    Expr guard = {EXPR_GUARDED, .node = join, .side_input = input, .anchors = node_bit(input)};
    return expr_wrap(tree->region, guard, expr);
}

/* The input that the expression comes from, or NOWHERE. A constant takes the left one. */
static size_t step_down(const Tree *tree, size_t number, const Expr *expr) {
    const TreeNode *node = &tree->nodes[number];
    if (node->kind == OPERATOR_AGGREGATE) {
        return node_keeps_groups(node) ? node->inputs[LEFT] : NOWHERE;
    }
    NodeSet below = expr->anchors & node->subtree & ~node_bit(number);
    for (Side side = LEFT; side < SIDES; side++) {
        if (!(below & ~tree->nodes[node->inputs[side]].subtree)) {
            return node->inputs[side];
        }
    }
    return NOWHERE;
}

static bool is_origin(const Tree *tree, size_t number, const Expr *expr) {
    const Expr *core = expr_core(expr);
    return core->kind == EXPR_RESULT ? core->node == number
                                     : tree->nodes[number].kind == OPERATOR_SCAN;
}

/* The node that makes the expression, or NOWHERE. */
static size_t find_origin(const Tree *tree, size_t node, const Expr *expr) {
    const Expr *core = expr_core(expr);
    if (session_failed(tree->session) || !tree_covers(tree, node, expr) || expr->has_aggregate ||
        (core->kind == EXPR_RESULT ? core->slot->count != NULL : expr->makers != 0)) {
        return NOWHERE;
    }
    while (node != NOWHERE && !is_origin(tree, node, expr)) {
        node = step_down(tree, node, expr);
    }
    return node;
}

bool tree_can_carry(const Tree *tree, size_t node, const Expr *expr) {
    return find_origin(tree, node, expr) != NOWHERE;
}

static const char *obstacle(Tree *tree, size_t node, const Expr *expr) {
    if (!tree_covers(tree, node, expr)) {
        return "refers to an outer query from too deep within a subquery";
    }
    if (expr->makers) {
        return "computes with the result of an aggregate or of FULL JOIN USING; only the final "
               "result can";
    }
    Exprs columns = {0};
    expr_find_leaves(tree->region, expr, &columns);
    return columns.count ? "mixes the columns of several tables; only an equality in a join, or "
                           "the final result, can"
                         : "is a constant above a total or grouping sets";
}

void tree_refuse(Tree *tree, size_t node, const Expr *expr, const char *role) {
    session_refuse(tree->session, "%s %s, which %s", role, expr_label(tree->region, expr),
                   obstacle(tree, node, expr));
}

static ValueSlot *scan_slot(Tree *tree, TreeNode *scan, const Expr *expr) {
    for (size_t i = 0; i < scan->slots.count; i++) {
        if (expr_computes_same(scan->slots.items[i]->expr, expr)) {
            return scan->slots.items[i];
        }
    }
    ValueSlot *slot = tree_add_slot(tree, expr_label(tree->region, expr), tree_type_of(tree, expr));
    slot->expr = expr;
    LIST_ADD_IN(tree->region, &scan->slots, slot);
    return slot;
}

ValueSlot *tree_carry(Tree *tree, size_t node, const Expr *expr, const char *role) {
    size_t origin = find_origin(tree, node, expr);
    if (origin == NOWHERE) {
        tree_refuse(tree, node, expr, role);
        return tree_add_slot(tree, "", type_named("BIGINT"));
    }
    const Expr *core = expr_core(expr);
    ValueSlot *slot = core->slot ? core->slot : scan_slot(tree, &tree->nodes[origin], expr);
    while (node != origin) {
        TreeNode *passed = &tree->nodes[node];
        node = step_down(tree, node, expr);
        /* Above an aggregate it is a function of the groups, so one more group splits none. */
        if (passed->kind == OPERATOR_AGGREGATE ||
            (!expr_is_bare(expr) &&
             node_pads(passed, node == passed->inputs[LEFT] ? LEFT : RIGHT))) {
            slots_add(tree->region, &passed->slots, slot);
        }
    }
    return slot;
}

ValueSlot *slot_domain(ValueSlot *slot) {
    while (slot->domain != slot) {
        slot = slot->domain;
    }
    return slot;
}

void slot_share_domain(ValueSlot *a, ValueSlot *b) {
    a = slot_domain(a);
    b = slot_domain(b);
    a->is_wide |= b->is_wide;
    b->domain = a;
}

size_t slots_find(const ValueSlots *slots, const ValueSlot *slot) {
    size_t place = 0;
    while (place < slots->count && slots->items[place] != slot) {
        place++;
    }
    return place;
}

size_t slots_add(Region *region, ValueSlots *slots, ValueSlot *slot) {
    size_t place = slots_find(slots, slot);
    if (place == slots->count) {
        LIST_ADD_IN(region, slots, slot);
    }
    return place;
}
