#include "datasets/sql/workload/join_predicates.h"

#include "datasets/values/vocabulary.h"
#include "kernels/base/numbers.h"

#include <strings.h>

const ColumnRef *column_refs_find(const ColumnRefs *columns, const char *qualifier,
                                  const char *name) {
    for (const ColumnRef *at = columns->items; at < columns->items + columns->count; at++) {
        if (strcasecmp(at->name, name) == 0 &&
            (!*qualifier || strcasecmp(at->qualifier, qualifier) == 0)) {
            return at;
        }
    }
    return NULL;
}

/* DuckDB leaves some type names unresolved, in a member that depends on its version. */
static KeyCast cast_of(const json_t *node) {
    const json_t *type = syntax_member(node, "cast_type"), *info = syntax_member(type, "type_info");
    const char *names[] = {syntax_text(type, "id"), syntax_text(info, "user_type_name"),
                           syntax_text(syntax_member(info, "expr"), "type_name")};
    for (size_t i = 0; i < LENGTH(names); i++) {
        if (span_matches_any(span_of(names[i]), "varchar|text|bpchar|string")) {
            return CAST_TO_TEXT;
        }
        if (span_matches_any(span_of(names[i]), "smallint|integer|bigint|int#|decimal|numeric")) {
            return CAST_TO_NUMBER;
        }
    }
    return CAST_NONE;
}

ColumnRef name_scope_resolve(const NameScope *scope, const json_t *node) {
    KeyCast cast = cast_of(node);
    if (cast) {
        ColumnRef column = name_scope_resolve(scope, syntax_member(node, "child"));
        column.is_bare &= !column.cast || column.cast == cast;
        column.cast = cast;
        return column;
    }
    const char *name = syntax_column_name(node), *qualifier = syntax_column_table(node);
    const ColumnRef *found = NULL;
    for (; syntax_count(node, "column_names") && scope && !found; scope = scope->outer) {
        found = column_refs_find(&scope->columns, qualifier, name);
    }
    return found ? *found : (ColumnRef){.qualifier = qualifier, .name = name};
}

static bool is_same_scan(const ColumnRef *a, const ColumnRef *b) {
    return a->item == b->item && a->scan == b->scan;
}

static void add_pair(Region *region, JoinPredicates *list, ColumnRef a, ColumnRef b, JoinType type,
                     bool is_usable) {
    bool is_in_order = a.item < b.item || (a.item == b.item && a.scan < b.scan);
    LIST_ADD_IN(region, list, {{is_in_order ? a : b, is_in_order ? b : a}, type, is_usable});
}

/* A column that was not found has item 0. */
void join_predicates_add(Region *region, JoinPredicates *list, ColumnRef a, ColumnRef b,
                         JoinType type) {
    if (!is_same_scan(&a, &b) || (!a.item && *a.name && *b.name)) {
        add_pair(region, list, a, b, type, a.is_bare && b.is_bare);
    }
}

static bool are_of_one_join(const JoinPredicate *a, const JoinPredicate *b) {
    return is_same_scan(&a->sides[LEFT], &b->sides[LEFT]) &&
           is_same_scan(&a->sides[RIGHT], &b->sides[RIGHT]);
}

static bool has_equality(const JoinPredicates *list, const JoinPredicate *wanted) {
    bool has = false;
    for (const JoinPredicate *at = list->items; at < list->items + list->count; at++) {
        has |= at->is_usable && are_of_one_join(at, wanted) &&
               at->sides[LEFT].column == wanted->sides[LEFT].column &&
               at->sides[RIGHT].column == wanted->sides[RIGHT].column;
    }
    return has;
}

/* Adds an unusable equality between the first column in the expression and each later one of
 * another table. Subqueries are walked by themselves. */
static void add_mentions(Region *region, const NameScope *scope, const json_t *node,
                         ColumnRef *first, JoinPredicates *list) {
    if (syntax_is(node, "class", "COLUMN_REF")) {
        ColumnRef column = name_scope_resolve(scope, node);
        *first = first->item ? *first : column;
        if (column.item && !is_same_scan(first, &column)) {
            add_pair(region, list, *first, column, JOIN_INNER, false);
        }
    }
    SyntaxChildren children = {.parent = node};
    for (const json_t *child = NULL; (child = syntax_next_child(&children));) {
        if (child != syntax_member(node, "subquery")) {
            add_mentions(region, scope, child, first, list);
        }
    }
}

/* Adds an equality of two columns, or of two rows of them. Returns false for anything else. */
static bool add_equality(Region *region, const NameScope *scope, const json_t *left,
                         const json_t *right, JoinType type, JoinPredicates *list) {
    if (syntax_is(left, "function_name", "row") && syntax_is(right, "function_name", "row")) {
        bool all = true;
        for (size_t i = 0; i < syntax_count(left, "children"); i++) {
            all &= add_equality(region, scope, syntax_item(left, "children", i),
                                syntax_item(right, "children", i), type, list);
        }
        return all;
    }
    ColumnRef a = name_scope_resolve(scope, left), b = name_scope_resolve(scope, right);
    if (*a.name && *b.name) {
        bool is_correlated = a.item < scope->first_item || b.item < scope->first_item;
        join_predicates_add(region, list, a, b, is_correlated ? JOIN_SEMI : type);
    }
    return *a.name && *b.name;
}

void join_predicates_add_implied(Region *region, const NameScope *scope, const json_t *condition,
                                 JoinType type, JoinPredicates *list) {
    bool is_equality = syntax_is(condition, "type", "COMPARE_EQUAL") &&
                       add_equality(region, scope, syntax_member(condition, "left"),
                                    syntax_member(condition, "right"), type, list);
    if (!is_equality && !syntax_is(condition, "type", "CONJUNCTION_AND")) {
        add_mentions(region, scope, condition, &(ColumnRef){0}, list);
    }
    bool is_or = syntax_is(condition, "type", "CONJUNCTION_OR");
    JoinPredicates common = {0};
    for (size_t i = 0;
         syntax_is(condition, "class", "CONJUNCTION") && i < syntax_count(condition, "children");
         i++) {
        JoinPredicates own = {0};
        join_predicates_add_implied(region, scope, syntax_item(condition, "children", i), type,
                                    is_or ? &own : list);
        JoinPredicates before = common;
        common = (JoinPredicates){0};
        for (size_t at = 0; at < own.count; at++) {
            if (own.items[at].is_usable && (i == 0 || has_equality(&before, &own.items[at]))) {
                LIST_ADD_IN(region, &common, own.items[at]);
            }
        }
    }
    for (size_t at = 0; at < common.count; at++) {
        LIST_ADD_IN(region, list, common.items[at]);
    }
}

static bool has_pair(const JoinPredicates *list, const JoinPredicate *wanted, bool is_usable) {
    bool has = false;
    for (const JoinPredicate *at = list->items; at < list->items + list->count; at++) {
        has |= at->is_usable == is_usable && are_of_one_join(at, wanted);
    }
    return has;
}

JoinPredicates join_predicates_emit(Region *region, JoinPredicates *list, JoinConsumer consumer) {
    JoinPredicates left_out = {0};
    JoinPredicate *end = list->items + list->count;
    for (JoinPredicate *at = list->items; at < end; at++) {
        if (!has_pair(list, at, true) && !has_pair(&left_out, at, false)) {
            LIST_ADD_IN(region, &left_out, *at);
        }
    }
    for (JoinPredicate *first = list->items; first < end; first++) {
        TableJoin join = {{first->sides[LEFT].table, first->sides[RIGHT].table},
                          .type = first->type};
        for (JoinPredicate *at = first; at < end && join.column_count < MAX_KEY_PARTS; at++) {
            if ((join.column_count || at == first) && at->is_usable && are_of_one_join(at, first)) {
                for (Side side = LEFT; side < SIDES; side++) {
                    join.columns[side][join.column_count] = at->sides[side].column;
                    join.casts[side][join.column_count] = at->sides[side].cast;
                }
                join.column_count++;
                at->is_usable = false; /* it has been taken */
            }
        }
        if (join.column_count) {
            consumer.take(consumer.context, &join);
        }
    }
    *list = (JoinPredicates){0};
    return left_out;
}
