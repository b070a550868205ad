#include "datasets/sql/tree/ranges.h"

/* The words just below and just above a constant, or twice the word that equals it. */
typedef struct {
    Wide floor, ceiling;
    bool is_null;
} RangeBound;

static bool scale_bound(Wide number, int from, int to, RangeBound *bound) {
    *bound = (RangeBound){number, number, false};
    for (; from > to; from--) {
        bound->floor = bound->floor / 10 - (bound->floor % 10 < 0);
        bound->ceiling = bound->ceiling / 10 + (bound->ceiling % 10 > 0);
    }
    for (; from < to; from++) {
        if (__builtin_mul_overflow(bound->floor, 10, &bound->floor)) {
            return false;
        }
        bound->ceiling = bound->floor;
    }
    return wide_fits(bound->floor) && wide_fits(bound->ceiling);
}

/* False for a floating-point constant, beside which SQL would round the other side. */
static bool find_bound(Tree *tree, const Expr *constant, int scale, RangeBound *bound) {
    if (!tree_type_of(tree, constant).is_number) {
        return false;
    }
    DuckRows rows =
        session_query(tree->session, expr_select_on_nulls(tree->region, "", constant, "", 0));
    bool found = session_next(tree->session, &rows);
    *bound = (RangeBound){.is_null = true};
    if (found && !duck_is_null(rows.columns, 0)) {
        found = scale_bound(duck_integer(rows.columns, 0), rows.columns->scale, scale, bound);
    }
    duck_rows_close(&rows);
    return found;
}

static bool narrow(Tree *tree, TreeRange *range, Test test, const Expr *constant) {
    RangeBound bound;
    if (!find_bound(tree, constant, range->slot->type.scale, &bound)) {
        return false;
    }
    Wide least = test == TEST_GREATER ? bound.floor + 1 : bound.ceiling;
    Wide most = test == TEST_LESS ? bound.ceiling - 1 : bound.floor;
    if (test != TEST_LESS && test != TEST_AT_MOST && least > range->least) {
        range->least = least;
    }
    if (test != TEST_GREATER && test != TEST_AT_LEAST && most < range->most) {
        range->most = most;
    }
    if (bound.is_null) {
        range->least = 1;
        range->most = 0;
    }
    return true;
}

static Test mirrored(Test test) {
    static const Test mirrors[] = {[TEST_EQUAL] = TEST_EQUAL,
                                   [TEST_LESS] = TEST_GREATER,
                                   [TEST_AT_MOST] = TEST_AT_LEAST,
                                   [TEST_GREATER] = TEST_LESS,
                                   [TEST_AT_LEAST] = TEST_AT_MOST};
    return mirrors[test];
}

static bool fill(Tree *tree, TreeRange *range, const Expr *filter, size_t subject) {
    const Expr *const *arguments = filter->arguments.items;
    if (filter->test == TEST_IS_NULL) {
        *range = (TreeRange){range->slot, 1, 0, .keeps_null = true};
        return true;
    }
    if (filter->test == TEST_IS_NOT_NULL) {
        return true;
    }
    if (!range->slot->type.is_number) {
        range->test = filter;
        return true;
    }
    if (filter->test == TEST_BETWEEN) {
        return narrow(tree, range, TEST_AT_LEAST, arguments[1]) &&
               narrow(tree, range, TEST_AT_MOST, arguments[2]);
    }
    return narrow(tree, range, subject ? mirrored(filter->test) : filter->test,
                  arguments[!subject]);
}

bool ranges_add(Tree *tree, size_t node, const Expr *filter) {
    filter = expr_core(filter);
    if (filter->test == TEST_OTHER) {
        return false;
    }
    const Exprs *arguments = &filter->arguments;
    size_t subject = arguments->count == 2 && !arguments->items[0]->anchors;
    for (size_t i = 0; i < arguments->count; i++) {
        const Expr *argument = arguments->items[i];
        if (i == subject ? !expr_is_bare(argument) || !tree_can_carry(tree, node, argument)
                         : argument->anchors != 0) {
            return false;
        }
    }
    TreeRange range = {tree_carry(tree, node, arguments->items[subject], "the filter on"),
                       -MOST_WIDE, .most = MOST_WIDE};
    bool is_range = fill(tree, &range, filter, subject);
    if (is_range) {
        LIST_ADD_IN(tree->region, &tree->nodes[node].ranges, range);
    }
    return is_range;
}
