/* Binds FROM: tables, WITH, subqueries and joins. */
#include "datasets/sql/bind/binder.h"

#include "kernels/base/numbers.h"

#include <strings.h>

static BoundBlock stand_in(Tree *tree) {
    return (BoundBlock){join_graph_of(tree, NOWHERE),
                        {region_new(tree->region, sizeof(ScopeColumn)), .count = 0}};
}

static void rename_columns(Scope *scope, const json_t *node, const char *member) {
    for (size_t i = 0; i < syntax_count(node, member) && i < scope->count; i++) {
        scope->items[i].name = syntax_word(node, member, i);
    }
}

/* Of two columns with one name, only the first can be named. */
static BoundBlock named(BoundBlock block, const json_t *from, const char *table) {
    rename_columns(&block.scope, from, "column_name_alias");
    for (size_t i = block.scope.count; i-- > 0;) {
        size_t first = i;
        scope_find(&block.scope, "", block.scope.items[i].name, &first);
        block.scope.items[i].name = first == i ? block.scope.items[i].name : "";
        block.scope.items[i].table = table;
    }
    return block;
}

/* Each use of a WITH query is a subquery of its own. */
static bool bind_with_query(const BindContext *context, const char *name, BoundBlock *block) {
    for (const With *with = context->with; with; with = with->outer) {
        for (size_t i = 0; i < json_array_size(with->entries); i++) {
            const json_t *entry = json_array_get(with->entries, i);
            if (i == with->count || strcasecmp(syntax_text(entry, "key"), name) != 0) {
                continue;
            }
            if (i > with->count) {
                session_refuse(context->tree->session, "a use of %s before WITH defines it",
                               span_shown(span_of(name), 60).text);
            }
            const json_t *definition = syntax_member(entry, "value");
            BindContext there = *context;
            there.with = &(With){with->entries, i, with->outer};
            *block = bind_subquery(&there, syntax_select(syntax_member(definition, "query")), NULL);
            rename_columns(&block->scope, definition, "aliases");
            return true;
        }
    }
    return false;
}

static BoundBlock bind_table(const BindContext *context, const json_t *from) {
    Tree *tree = context->tree;
    const char *name = syntax_text(from, "table_name");
    const char *alias = *syntax_text(from, "alias") ? syntax_text(from, "alias") : name;
    BoundBlock block = stand_in(tree);
    if (bind_with_query(context, name, &block)) {
        return named(block, from, alias);
    }
    const SqlTable *table = tables_find(tree->session, context->tables, name);
    if (table) {
        size_t scan = tree_add_scan(tree, table, alias);
        const Exprs *columns = &tree->nodes[scan].columns;
        block.relation = join_graph_of(tree, scan);
        for (size_t i = 0; i < columns->count; i++) {
            LIST_ADD_IN(
                tree->region, &block.scope,
                (ScopeColumn){alias, table->columns.items[i].name, .expr = columns->items[i]});
        }
    }
    return named(block, from, alias);
}

static JoinType join_type_of(const json_t *join) {
    static const char *const names[] = {
        [JOIN_INNER] = "INNER",     [JOIN_LEFT] = "LEFT", [JOIN_RIGHT] = "RIGHT",
        [JOIN_FULL] = "FULL OUTER", [JOIN_SEMI] = "SEMI", [JOIN_ANTI] = "ANTI"};
    JoinType type = JOIN_ANTI;
    while (type != JOIN_INNER && !word_list_contains(names[type], syntax_text(join, "join_type"))) {
        type--;
    }
    return type;
}

/* A column of USING or NATURAL: its place on each side. */
typedef struct {
    size_t places[SIDES];
} Shared;

typedef LIST(Shared) SharedColumns;

static SharedColumns find_shared(Tree *tree, const json_t *join, const BoundBlock sides[SIDES]) {
    SharedColumns shared = {0};
    bool is_natural = syntax_is(join, "ref_type", "NATURAL");
    const Scope *right = &sides[RIGHT].scope;
    for (size_t i = 0; i < (is_natural ? right->count : syntax_count(join, "using_columns")); i++) {
        const char *name =
            is_natural ? right->items[i].name : syntax_word(join, "using_columns", i);
        Shared column;
        size_t on_left = scope_find(&sides[LEFT].scope, "", name, &column.places[LEFT]);
        size_t on_right = scope_find(right, "", name, &column.places[RIGHT]);
        if (is_natural && (!on_left || right->items[i].needs_table)) {
            continue;
        }
        if (!*name || on_left != 1 || on_right != 1) {
            session_refuse(tree->session, "USING or NATURAL with a column '%s' that is ambiguous",
                           span_shown(span_of(name), 60).text);
        } else {
            LIST_ADD_IN(tree->region, &shared, column);
        }
    }
    return shared;
}

static const Expr *side_of(const BoundBlock sides[SIDES], Shared column, Side side) {
    return sides[side].scope.items[column.places[side]].expr;
}

/* The names above a join. `common` has the value of each shared column, which takes the place of
 * the left side's. */
static Scope join_scopes(Tree *tree, const BoundBlock sides[SIDES], const SharedColumns *shared,
                         const Expr *const *common) {
    Scope scope = {0};
    for (Side side = LEFT; side < SIDES; side++) {
        for (size_t i = 0; i < sides[side].scope.count; i++) {
            ScopeColumn column = sides[side].scope.items[i];
            for (size_t s = 0; s < shared->count && !column.needs_table; s++) {
                column.needs_table = shared->items[s].places[side] == i;
                if (column.needs_table && side == LEFT) {
                    LIST_ADD_IN(tree->region, &scope,
                                (ScopeColumn){"", column.name, .expr = common[s]});
                }
            }
            LIST_ADD_IN(tree->region, &scope, column);
        }
    }
    return scope;
}

/* Columns that share an expression, as after USING, go on sharing it. */
static void guard_scope(Tree *tree, size_t join, Side side, Scope *scope) {
    for (size_t i = 0; i < scope->count && node_pads(&tree->nodes[join], side); i++) {
        const Expr *plain = scope->items[i].expr;
        if (plain->kind == EXPR_GUARDED && plain->node == join) {
            continue;
        }
        const Expr *guarded = tree_guard(tree, join, side, plain);
        for (size_t j = i; j < scope->count; j++) {
            scope->items[j].expr = scope->items[j].expr == plain ? guarded : scope->items[j].expr;
        }
    }
}

static Exprs bind_on(const BindContext *context, const json_t *join,
                     const BoundBlock sides[SIDES]) {
    Exprs on = {0};
    Scope both = join_scopes(context->tree, sides, &(SharedColumns){0}, NULL);
    BindContext within = *context;
    within.scope = &both;
    bind_conjuncts(&within, syntax_member(join, "condition"), &on);
    return on;
}

static BoundBlock bind_join(const BindContext *context, const json_t *from) {
    Tree *tree = context->tree;
    BoundBlock sides[SIDES];
    sides[LEFT] = bind_from(context, syntax_member(from, "left"));
    sides[RIGHT] = bind_from(context, syntax_member(from, "right"));
    JoinType type = join_type_of(from);
    SharedColumns shared = find_shared(tree, from, sides);
    Exprs on = bind_on(context, from, sides);
    const Expr **common = region_new(tree->region, shared.count * sizeof(const Expr *));
    for (size_t i = 0; i < shared.count && type != JOIN_FULL; i++) {
        Shared column = shared.items[i];
        LIST_ADD_IN(tree->region, &on,
                    expr_equality(tree->region, side_of(sides, column, LEFT),
                                  side_of(sides, column, RIGHT)));
        common[i] = side_of(sides, column, type == JOIN_RIGHT ? RIGHT : LEFT);
    }
    JoinGraph relation = sides[LEFT].relation;
    if (type == JOIN_INNER) {
        join_graph_add(tree, &relation, &sides[RIGHT].relation);
        join_graph_add(tree, &relation, &(JoinGraph){.pending = on});
        join_graph_connect(tree, &relation);
        return (BoundBlock){relation, join_scopes(tree, sides, &shared, common)};
    }
    size_t join = join_graph_join(tree, &relation, type, &sides[RIGHT].relation, &on);
    for (size_t i = 0; i < shared.count && type == JOIN_FULL; i++) {
        common[i] = join_merge(tree, join, side_of(sides, shared.items[i], LEFT),
                               side_of(sides, shared.items[i], RIGHT));
    }
    join_require_key(tree, join);
    guard_scope(tree, join, LEFT, &sides[LEFT].scope);
    guard_scope(tree, join, RIGHT, &sides[RIGHT].scope);
    return (BoundBlock){relation, type < JOIN_SEMI ? join_scopes(tree, sides, &shared, common)
                                                   : sides[LEFT].scope};
}

BoundBlock bind_from(const BindContext *context, const json_t *from) {
    Session *session = context->tree->session;
    if (syntax_is(from, "type", "EMPTY")) {
        session_refuse(session, "a SELECT without FROM");
    }
    if (session_failed(session)) {
        return stand_in(context->tree);
    }
    if (syntax_is(from, "type", "BASE_TABLE")) {
        return bind_table(context, from);
    }
    if (syntax_is(from, "type", "JOIN")) {
        return bind_join(context, from);
    }
    const json_t *select = syntax_select(syntax_member(from, "subquery"));
    return named(bind_subquery(context, select, NULL), from, syntax_text(from, "alias"));
}
