#include "datasets/sql/workload/equalities.h"

#include <strings.h>

const Origin *origins_find(const Origins *origins, const char *qualifier, const char *name) {
    for (const Origin *at = origins->items; at < origins->items + origins->count; at++) {
        if (strcasecmp(at->name, name) == 0 &&
            (!*qualifier || strcasecmp(at->qualifier, qualifier) == 0)) {
            return at;
        }
    }
    return NULL;
}

Origin sight_find(const Sight *sight, const json_t *node) {
    size_t parts = syntax_count(node, "column_names");
    const char *name = parts ? syntax_word(node, "column_names", parts - 1) : "";
    const char *qualifier = parts > 1 ? syntax_word(node, "column_names", parts - 2) : "";
    const Origin *found = NULL;
    for (; parts && sight && !found; sight = sight->outer) {
        found = origins_find(&sight->origins, qualifier, name);
    }
    return found ? *found : (Origin){.qualifier = "", .name = name};
}

static bool is_same_scan(const Origin *a, const Origin *b) {
    return a->item == b->item && a->scan == b->scan;
}

void equalities_add(Region *region, Equalities *list, Origin a, Origin b, JoinType type) {
    if (a.is_bare && b.is_bare && !is_same_scan(&a, &b)) {
        bool is_in_order = a.item < b.item || (a.item == b.item && a.scan < b.scan);
        LIST_ADD_IN(region, list, {{is_in_order ? a : b, is_in_order ? b : a}, type});
    }
}

static bool are_of_one_join(const Equality *a, const Equality *b) {
    return is_same_scan(&a->sides[LEFT], &b->sides[LEFT]) &&
           is_same_scan(&a->sides[RIGHT], &b->sides[RIGHT]);
}

static bool has_equality(const Equalities *list, const Equality *wanted) {
    bool has = false;
    for (const Equality *at = list->items; at < list->items + list->count; at++) {
        has |= are_of_one_join(at, wanted) &&
               at->sides[LEFT].column == wanted->sides[LEFT].column &&
               at->sides[RIGHT].column == wanted->sides[RIGHT].column;
    }
    return has;
}

void equalities_add_implied(Region *region, const Sight *sight, const json_t *condition,
                            JoinType type, Equalities *list) {
    if (syntax_is(condition, "type", "COMPARE_EQUAL")) {
        Origin a = sight_find(sight, syntax_member(condition, "left"));
        Origin b = sight_find(sight, syntax_member(condition, "right"));
        bool is_correlated = a.item < sight->first_item || b.item < sight->first_item;
        equalities_add(region, list, a, b, is_correlated ? JOIN_SEMI : type);
    }
    bool is_or = syntax_is(condition, "type", "CONJUNCTION_OR");
    Equalities common = {0};
    for (size_t i = 0;
         syntax_is(condition, "class", "CONJUNCTION") && i < syntax_count(condition, "children");
         i++) {
        Equalities own = {0};
        equalities_add_implied(region, sight, syntax_item(condition, "children", i), type,
                               is_or ? &own : list);
        Equalities before = common;
        common = (Equalities){0};
        for (size_t at = 0; at < own.count; at++) {
            if (i == 0 || has_equality(&before, &own.items[at])) {
                LIST_ADD_IN(region, &common, own.items[at]);
            }
        }
    }
    for (size_t at = 0; at < common.count; at++) {
        LIST_ADD_IN(region, list, common.items[at]);
    }
}

void equalities_hand_over(Equalities *list, JoinConsumer consumer) {
    Equality *end = list->items + list->count;
    for (Equality *first = list->items; first < end; first++) {
        TableJoin join = {{first->sides[LEFT].table, first->sides[RIGHT].table},
                          .type = first->type};
        for (Equality *at = first; at < end && join.column_count < MAX_KEY_PARTS; at++) {
            if (at->sides[LEFT].is_bare && are_of_one_join(at, first)) {
                join.columns[LEFT][join.column_count] = at->sides[LEFT].column;
                join.columns[RIGHT][join.column_count++] = at->sides[RIGHT].column;
                at->sides[LEFT].is_bare = false; /* it has been taken */
            }
        }
        if (join.column_count) {
            consumer.take(consumer.context, &join);
        }
    }
    *list = (Equalities){0};
}
