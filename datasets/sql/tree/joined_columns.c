#include "datasets/sql/tree/joined_columns.h"

#include "datasets/load/load.h"
#include "kernels/base/numbers.h"

typedef struct {
    const SqlTable *table;
    const SqlColumn *column;
    SqlType type;
} KeyColumn;

static bool is_type(const KeyColumn *key, const char *names) {
    return span_matches_any(span_of(key->type.name), names);
}

static bool is_exact_number(const KeyColumn *key) {
    return key->type.is_number && !is_type(key, "boolean");
}

/* Its values mean the same whatever they are joined to. */
static bool is_plain_number(const KeyColumn *key) {
    const Typing *typing = key->column->typing;
    return is_exact_number(key) &&
           (!typing ||
            (!typing->seen.others && !typing->seen.has_fractions && !typing->seen.respells));
}

/* Most joins are on integers, and deciding takes another reading of both files. */
static bool needs_decision(const KeyColumn *left, const KeyColumn *right, KeyType key_type) {
    bool are_declared_alike = !left->column->typing && !right->column->typing &&
                              strcmp(left->type.name, right->type.name) == 0 &&
                              !(key_type == KEY_TYPE_LOOSE && is_type(left, "varchar|blob"));
    bool are_plain =
        is_plain_number(left) && is_plain_number(right) && left->type.scale == right->type.scale;
    return !are_declared_alike && !are_plain && !is_type(left, "\"null\"") &&
           !is_type(right, "\"null\"");
}

/* Whether casting both to one type keeps every digit. */
static bool numbers_fit_one_type(const KeyColumn keys[SIDES], const KeyMatch *match) {
    enum { DOUBLE_DIGITS = 15, INT64_DIGITS = 19, DECIMAL_DIGITS = 38 };
    bool fit = true;
    for (Side side = LEFT; side < SIDES; side++) {
        const ColumnType *seen = &match->types[side];
        const KeyColumn *other = &keys[other_side(side)];
        if (is_type(&keys[side], "double")) {
            fit &= is_exact_number(other) && !keys[side].column->typing;
        } else if (is_type(other, "double")) {
            fit &= is_exact_number(&keys[side]) && seen->lengths.most <= DOUBLE_DIGITS &&
                   seen->zigzags >> 53 == 0;
        } else {
            uint64_t digits =
                max_u64(seen->lengths.most, INT64_DIGITS) + (uint64_t)other->type.scale;
            fit &= is_exact_number(&keys[side]) &&
                   (other->type.scale <= keys[side].type.scale || digits <= DECIMAL_DIGITS);
        }
    }
    return fit;
}

/* Whether SQL's equality matches the same keys. The columns then stay as they are, so that a table
 * which is stored by one is still known to be. */
static bool equality_agrees(const KeyColumn keys[SIDES], const KeyMatch *match, KeyType key_type) {
    static const char LOCAL_TIMES[] = "date|timestamp|timestamp_*";
    const KeyColumn *left = &keys[LEFT], *right = &keys[RIGHT];
    if (left->column->question || right->column->question) {
        return false;
    }
    if (is_exact_number(left) || is_exact_number(right)) {
        return numbers_fit_one_type(keys, match) && match->readings[LEFT].kind == KIND_NUMBER &&
               !((match->types[LEFT].quirks | match->types[RIGHT].quirks) & QUIRK_AFFIX);
    }
    if (is_type(left, LOCAL_TIMES) && is_type(right, LOCAL_TIMES)) {
        return true;
    }
    if (strcmp(left->type.name, right->type.name) != 0) {
        return false;
    }
    if (is_type(left, "varchar")) {
        return !left->column->is_respelled && !right->column->is_respelled &&
               match->readings[LEFT].kind == KIND_TEXT && !match->readings[LEFT].normalization;
    }
    return is_type(left, "boolean") ? key_type != KEY_TYPE_STRICT : !is_type(left, "double|blob");
}

static Status decide(const SqlRequest *request, const KeyColumn keys[SIDES], KeyMatch *match,
                     Error *error) {
    FileSide files[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        const KeyColumn *key = &keys[side];
        files[side] =
            (FileSide){key->table->path, key->column->in_file, .options = key->table->options};
        files[side].options.side = "";
        match->types[side].is_text = key->column->typing && key->column->typing->seen.is_text;
    }
    LoadRules rules = {request->key_type, 1,
                       request->memory_bytes ? request->memory_bytes : INT64_MAX,
                       .method = METHOD_EXACT};
    return load_key_match(files, &rules, match, error);
}

/* Returns its place among the tree's. */
static size_t find_or_decide(Tree *tree, const KeyColumn keys[SIDES],
                             const Expr *const sides[SIDES]) {
    JoinedColumns joined = {.columns = {keys[LEFT].column, keys[RIGHT].column}};
    for (size_t i = 0; i < tree->joined.count; i++) {
        if (memcmp(tree->joined.items[i].columns, joined.columns, sizeof joined.columns) == 0) {
            return i;
        }
    }
    KeyMatch match = {0};
    Error error = {0};
    if (decide(tree->request, keys, &match, &error) != STATUS_OK) {
        error_set(&tree->session->error, error.status, "%s: joining %s to %s: %s",
                  tree->session->file, expr_label(tree->region, sides[LEFT]),
                  expr_label(tree->region, sides[RIGHT]), error.message);
    } else if (!equality_agrees(keys, &match, tree->request->key_type)) {
        for (Side side = LEFT; side < SIDES; side++) {
            joined.spellings[side] = typing_spell(tree->session, keys[side].column->written,
                                                  &match.types[side], &match.readings[side]);
        }
    }
    LIST_ADD_IN(tree->region, &tree->joined, joined);
    return tree->joined.count - 1;
}

/* Above an aggregate the spelling becomes one more column to group by, which must split no group.
 */
static void check_groups(Tree *tree, const KeyColumn *key, const char *spelling,
                         const Expr *grouped) {
    const char *value = session_text(
        tree->session,
        region_printf(tree->region,
                      "SELECT min(%s) FROM %s GROUP BY %s HAVING count(DISTINCT [%s]) > 1 LIMIT 1",
                      key->column->written, key->table->source, key->column->value, spelling));
    if (value) {
        session_refuse(tree->session,
                       "a join on the groups of %s, which has several spellings of '%s' that the "
                       "join keeps apart; CAST the other key",
                       expr_label(tree->region, grouped), span_shown(span_of(value), 60).text);
    }
}

/* The expression, with its column replaced by the spelling of the decision with this number. */
static const Expr *respell(Tree *tree, const Expr *expr, const KeyColumn *key, size_t decision,
                           Side side) {
    const char *spelling = tree->joined.items[decision].spellings[side];
    Expr copy = *expr;
    if (expr->kind == EXPR_COLUMN) {
        copy.form = region_printf(tree->region, "%s_key_%zu_%d", expr->form, decision, side);
        copy.type = "VARCHAR";
        copy.stored = spelling;
        return expr_make(tree->region, copy);
    }
    if (expr->kind == EXPR_GROUPED) {
        check_groups(tree, key, spelling, expr);
    }
    return expr_wrap(tree->region, copy,
                     respell(tree, expr->arguments.items[0], key, decision, side));
}

/* The column that the expression is, or that it is the min or max of. Otherwise itself. */
static const Expr *source_of(const Tree *tree, const Expr *expr) {
    const Expr *core = expr_core(expr);
    const TreeNode *node = &tree->nodes[core->node];
    for (size_t i = 0; core->kind == EXPR_RESULT && i < node->aggregates.count; i++) {
        const TreeAggregate *aggregate = &node->aggregates.items[i];
        if (aggregate->result == core->slot && aggregate->function > FUNCTION_SUM &&
            aggregate->argument->expr) {
            return aggregate->argument->expr;
        }
    }
    return expr;
}

bool joined_columns_match(Tree *tree, const Expr *sides[SIDES]) {
    KeyColumn keys[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        const Expr *source = session_failed(tree->session) ? NULL : source_of(tree, sides[side]);
        const SqlColumn *column = source ? tree_column_of(tree, source) : NULL;
        if (!column) {
            return false;
        }
        keys[side] = (KeyColumn){tree->nodes[expr_core(source)->node].table, column,
                                 tree_type_of(tree, source)};
    }
    bool is_aggregated = !tree_column_of(tree, sides[LEFT]) || !tree_column_of(tree, sides[RIGHT]);
    if ((is_aggregated && keys[LEFT].column == keys[RIGHT].column) ||
        !needs_decision(&keys[LEFT], &keys[RIGHT], tree->request->key_type)) {
        return false;
    }
    size_t decision = find_or_decide(tree, keys, sides);
    if (!tree->joined.items[decision].spellings[LEFT]) {
        return false;
    }
    if (is_aggregated) {
        session_refuse(
            tree->session,
            "a join of %s to %s, whose files spell their keys differently; CAST both to one type",
            expr_label(tree->region, sides[LEFT]), expr_label(tree->region, sides[RIGHT]));
        return false;
    }
    for (Side side = LEFT; side < SIDES; side++) {
        sides[side] = respell(tree, sides[side], &keys[side], decision, side);
    }
    return true;
}
