#include "datasets/sql/tree/joins.h"

#include "datasets/sql/tree/joined_columns.h"
#include "datasets/sql/tree/ranges.h"

#include <stdlib.h>

typedef struct {
    const Expr *sides[SIDES];
} Equality;

static bool is_text(SqlType type) {
    return strcmp(type.name, "VARCHAR") == 0;
}

static bool is_unknown(const Expr *expr, SqlType type) {
    return strcmp(type.name, "\"NULL\"") == 0 || (expr->kind == EXPR_CALL && !expr->anchors);
}

/* Casts the sides so that equal values get equal words, and returns the type that they share. */
static SqlType align(Tree *tree, Equality *key) {
    const Expr **sides = key->sides;
    joined_columns_match(tree, sides);
    SqlType types[] = {tree_type_of(tree, sides[LEFT]), tree_type_of(tree, sides[RIGHT])};
    if (strcmp(types[LEFT].name, types[RIGHT].name) == 0) {
        return types[LEFT];
    }
    if (is_text(types[LEFT]) != is_text(types[RIGHT]) && !is_unknown(sides[LEFT], types[LEFT]) &&
        !is_unknown(sides[RIGHT], types[RIGHT])) {
        session_fail(tree->session,
                     "%s is %s and %s is %s, so they cannot be joined; CAST one of them, or say "
                     "how a file is written with --null or --key-type",
                     expr_label(tree->region, sides[LEFT]), types[LEFT].name,
                     expr_label(tree->region, sides[RIGHT]), types[RIGHT].name);
    }
    SqlType common =
        tree_type_of(tree, expr_call(tree->region, "coalesce(?, ?)", sides[LEFT], sides[RIGHT]));
    /* DuckDB would make room for whole digits by rounding, and 1.4 would then equal 1. */
    int scale = types[LEFT].scale > types[RIGHT].scale ? types[LEFT].scale : types[RIGHT].scale;
    if (common.is_number && common.scale < scale) {
        common = (SqlType){region_printf(tree->region, "DECIMAL(38,%d)", scale), true, scale};
    }
    for (Side side = LEFT; side < SIDES; side++) {
        bool has_same_words = common.is_number
                                  ? types[side].is_number && types[side].scale == common.scale
                                  : strcmp(types[side].name, common.name) == 0;
        sides[side] =
            has_same_words ? sides[side] : expr_cast(tree->region, sides[side], common.name);
    }
    return common;
}

static TreeKey *add_key(Tree *tree, size_t join, Equality equality) {
    TreeNode *node = &tree->nodes[join];
    align(tree, &equality);
    TreeKey key = {0};
    for (Side side = LEFT; side < SIDES; side++) {
        key.sides[side] =
            tree_carry(tree, node->inputs[side], equality.sides[side], "the join key");
    }
    slot_share_domain(key.sides[LEFT], key.sides[RIGHT]);
    for (size_t i = 0; i < node->keys.count; i++) {
        if (memcmp(node->keys.items[i].sides, key.sides, sizeof key.sides) == 0) {
            return &node->keys.items[i];
        }
    }
    LIST_ADD_IN(tree->region, &node->keys, key);
    return &node->keys.items[node->keys.count - 1];
}

const Expr *join_merge(Tree *tree, size_t join, const Expr *left, const Expr *right) {
    Equality equality = {{left, right}};
    /* The keys' spelling can stand for two texts, but not for values of other types. */
    if (joined_columns_match(tree, equality.sides) &&
        !(is_text(tree_type_of(tree, left)) && is_text(tree_type_of(tree, right)))) {
        add_key(tree, join, equality);
        return expr_call(tree->region, "coalesce(?, ?)", left, right);
    }
    SqlType type = align(tree, &equality);
    for (Side side = LEFT; side < SIDES; side++) { /* so that no other use gives it a padding */
        equality.sides[side] = tree_guard(tree, join, side, equality.sides[side]);
    }
    TreeKey *key = add_key(tree, join, equality);
    if (!key->merged) {
        key->merged = tree_add_slot(tree, key->sides[LEFT]->label, type);
        slot_share_domain(key->sides[LEFT], key->merged);
    }
    return tree_result(tree, join, key->merged);
}

/* Whether the condition equates something of each input. */
static bool links(const Tree *tree, const size_t inputs[SIDES], const Expr *condition,
                  Equality *key) {
    condition = expr_core(condition);
    for (size_t first = 0; first < 2 && condition->test == TEST_EQUAL; first++) {
        *key = (Equality){{condition->arguments.items[first], condition->arguments.items[!first]}};
        if (key->sides[LEFT]->anchors && tree_covers(tree, inputs[LEFT], key->sides[LEFT]) &&
            key->sides[RIGHT]->anchors && tree_covers(tree, inputs[RIGHT], key->sides[RIGHT])) {
            return true;
        }
    }
    return false;
}

static bool is_key(const Tree *tree, const size_t inputs[SIDES], const Expr *condition,
                   Equality *key) {
    return links(tree, inputs, condition, key) &&
           tree_can_carry(tree, inputs[LEFT], key->sides[LEFT]) &&
           tree_can_carry(tree, inputs[RIGHT], key->sides[RIGHT]);
}

static bool place(Tree *tree, size_t number, const Expr *filter);

static bool place_in_join(Tree *tree, size_t number, const Expr *filter) {
    TreeNode *join = &tree->nodes[number];
    Expr below = *filter; /* without the anchors above, which it has passed */
    below.anchors &= join->subtree & ~node_bit(number);
    for (Side side = LEFT; side < SIDES; side++) {
        if (tree_covers(tree, join->inputs[side], &below)) {
            return !node_pads(join, side) && place(tree, join->inputs[side], filter);
        }
    }
    Equality key;
    if (!is_key(tree, join->inputs, filter, &key)) {
        return false;
    }
    /* No padded row passes an equality of bare columns, so an outer join becomes an inner one. */
    if (join->type != JOIN_INNER &&
        (!expr_is_bare(key.sides[LEFT]) || !expr_is_bare(key.sides[RIGHT]))) {
        return false;
    }
    join->type = JOIN_INNER;
    add_key(tree, number, key);
    return true;
}

/* Applies the filter to the node's output, as early as gives the same rows. */
static bool place(Tree *tree, size_t number, const Expr *filter) {
    TreeNode *node = &tree->nodes[number];
    if (node->kind == OPERATOR_SCAN) {
        LIST_ADD_IN(tree->region, &node->filters, filter);
        return true;
    }
    if (!(filter->makers & node_bit(number)) &&
        (node->kind == OPERATOR_JOIN
             ? place_in_join(tree, number, filter)
             : node_keeps_groups(node) && place(tree, node->inputs[LEFT], filter))) {
        return true;
    }
    const Expr *truth = expr_cast(tree->region, filter, "BOOLEAN");
    if (!tree_can_carry(tree, number, truth)) {
        return ranges_add(tree, number, filter);
    }
    TreeRange only_true = {tree_carry(tree, number, truth, "the filter"), 1, .most = 1};
    LIST_ADD_IN(tree->region, &node->ranges, only_true);
    return true;
}

JoinGraph join_graph_of(Tree *tree, size_t node) {
    JoinGraph relation = {0};
    LIST_ADD_IN(tree->region, &relation.pieces, node);
    return relation;
}

void join_graph_add(Tree *tree, JoinGraph *relation, const JoinGraph *more) {
    for (size_t i = 0; i < more->pieces.count; i++) {
        LIST_ADD_IN(tree->region, &relation->pieces, more->pieces.items[i]);
    }
    for (size_t i = 0; i < more->pending.count; i++) {
        LIST_ADD_IN(tree->region, &relation->pending, more->pending.items[i]);
    }
}

/* Joins the two pieces if an equality links them. Settling makes it the join's key. */
static bool connect_pair(Tree *tree, JoinGraph *relation, size_t first, size_t second) {
    size_t *pieces = relation->pieces.items;
    const size_t inputs[] = {pieces[first], pieces[second]};
    for (size_t i = 0; i < relation->pending.count; i++) {
        Equality key;
        if (is_key(tree, inputs, relation->pending.items[i], &key)) {
            pieces[first] = tree_add_join(tree, JOIN_INNER, inputs[LEFT], inputs[RIGHT]);
            memmove(pieces + second, pieces + second + 1,
                    (--relation->pieces.count - second) * sizeof *pieces);
            return true;
        }
    }
    return false;
}

void join_graph_connect(Tree *tree, JoinGraph *relation) {
    for (size_t first = 0; first < relation->pieces.count; first++) {
        for (size_t second = first + 1; second < relation->pieces.count; second++) {
            if (connect_pair(tree, relation, first, second)) {
                second = first; /* the larger piece may reach one that it had to pass over */
            }
        }
    }
}

static const char *first_table(const Tree *tree, size_t node) {
    return tree->nodes[__builtin_ctzll(tree->nodes[node].subtree | node_bit(node))].name;
}

static void refuse_product(Tree *tree, size_t left, size_t right, const Exprs *conditions) {
    const size_t inputs[] = {left, right};
    for (size_t i = 0; i < conditions->count; i++) {
        const Expr *condition = conditions->items[i];
        Equality key;
        if (links(tree, inputs, condition, &key)) {
            add_key(tree, tree_add_join(tree, JOIN_INNER, left, right),
                    key); /* says what is wrong */
        } else if ((condition->anchors & tree->nodes[left].subtree) &&
                   (condition->anchors & tree->nodes[right].subtree)) {
            session_refuse(tree->session, "a join on %s, which is no equality between its sides",
                           expr_label(tree->region, condition));
        }
    }
    session_refuse(tree->session, "a cross product: no equality joins %s to %s",
                   first_table(tree, right), first_table(tree, left));
}

size_t join_graph_settle(Tree *tree, JoinGraph *relation) {
    join_graph_connect(tree, relation);
    size_t root = relation->pieces.items[0];
    if (relation->pieces.count > 1 && !session_failed(tree->session)) {
        refuse_product(tree, root, relation->pieces.items[1], &relation->pending);
    }
    Exprs unplaced = {0};
    for (size_t i = 0; i < relation->pending.count && !session_failed(tree->session); i++) {
        const Expr *filter = relation->pending.items[i];
        if (!tree_covers(tree, root, filter)) {
            tree_refuse(tree, root, filter, "the condition");
        } else if (!place(tree, root, filter)) {
            LIST_ADD_IN(tree->region, &unplaced, filter);
        }
    }
    relation->pending = unplaced;
    return root;
}

size_t join_graph_seal(Tree *tree, JoinGraph *relation) {
    size_t root = join_graph_settle(tree, relation);
    if (relation->pending.count) {
        tree_refuse(tree, root, relation->pending.items[0], "the condition");
    }
    return root;
}

static bool keeps_unmatched(const TreeNode *join, Side side) {
    return node_pads(join, other_side(side)) || (side == LEFT && join->type > JOIN_SEMI);
}

/* A condition on one side filters that side. But if the join keeps that side's unmatched rows, it
 * may only keep them from matching: it becomes a key, which on the other side is always true. */
static void add_condition(Tree *tree, size_t number, const Expr *condition) {
    const TreeNode *join = &tree->nodes[number];
    Side side = tree_covers(tree, join->inputs[RIGHT], condition) ? RIGHT : LEFT;
    bool is_one_sided = tree_covers(tree, join->inputs[side], condition);
    Equality key;
    if (links(tree, join->inputs, condition, &key)) {
        add_key(tree, number, key);
    } else if (!is_one_sided && tree_covers(tree, number, condition)) {
        session_refuse(tree->session, "%s on %s, which is no equality between its sides",
                       join->type < JOIN_SEMI ? "an outer join" : "EXISTS or IN",
                       expr_label(tree->region, condition));
    } else if (is_one_sided && keeps_unmatched(join, side)) {
        key.sides[side] = expr_cast(tree->region, condition, "BOOLEAN");
        key.sides[other_side(side)] = expr_true(tree->region);
        add_key(tree, number, key);
    } else if (!is_one_sided || !place(tree, join->inputs[side], condition)) {
        tree_refuse(tree, number, condition, "the condition");
    }
}

size_t join_graph_join(Tree *tree, JoinGraph *left, JoinType type, JoinGraph *right,
                       const Exprs *on) {
    /* What is pending on a side that is not padded can as well wait until after the join. */
    bool keeps[] = {type != JOIN_RIGHT && type != JOIN_FULL, type == JOIN_RIGHT};
    size_t inputs[SIDES];
    inputs[LEFT] = keeps[LEFT] ? join_graph_settle(tree, left) : join_graph_seal(tree, left);
    inputs[RIGHT] = keeps[RIGHT] ? join_graph_settle(tree, right) : join_graph_seal(tree, right);
    size_t join = tree_add_join(tree, type, inputs[LEFT], inputs[RIGHT]);
    Exprs pending = keeps[LEFT] ? left->pending : right->pending;
    *left = join_graph_of(tree, join);
    left->pending = pending;
    for (size_t i = 0; i < on->count && !session_failed(tree->session); i++) {
        add_condition(tree, join, on->items[i]);
    }
    return join;
}

void join_add_key(Tree *tree, size_t join, const Expr *left, const Expr *right) {
    add_key(tree, join, (Equality){{left, right}});
}

void join_require_key(Tree *tree, size_t number) {
    const TreeNode *join = &tree->nodes[number];
    if (session_failed(tree->session) || join->keys.count) {
        return;
    }
    if (join->type < JOIN_SEMI) {
        refuse_product(tree, join->inputs[LEFT], join->inputs[RIGHT], &(Exprs){0});
    } else { /* it only asks whether the right side has any row */
        join_add_key(tree, number, expr_true(tree->region), expr_true(tree->region));
    }
}
