#include "datasets/sql/tree/expression.h"

const Expr *expr_make(Region *region, Expr expr) {
    expr.size = 1;
    expr.has_aggregate = expr.kind == EXPR_AGGREGATE || expr.kind == EXPR_GROUPING;
    for (size_t i = 0; i < expr.arguments.count; i++) {
        const Expr *argument = expr.arguments.items[i];
        expr.anchors |= argument->anchors;
        expr.makers |= argument->makers;
        expr.has_aggregate |= argument->has_aggregate;
        expr.size += argument->size;
    }
    return memcpy(region_new(region, sizeof expr), &expr, sizeof expr);
}

const Expr *expr_literal(Region *region, const char *sql, const char *type) {
    return expr_make(region, (Expr){EXPR_CALL, sql, .type = type});
}

const Expr *expr_true(Region *region) {
    return expr_literal(region, "true", "BOOLEAN");
}

static Exprs pair_of(Region *region, const Expr *first, const Expr *second) {
    Exprs arguments = {0};
    LIST_ADD_IN(region, &arguments, first);
    if (second) {
        LIST_ADD_IN(region, &arguments, second);
    }
    return arguments;
}

const Expr *expr_call(Region *region, const char *form, const Expr *first, const Expr *second) {
    return expr_make(region, (Expr){EXPR_CALL, form, .arguments = pair_of(region, first, second)});
}

const Expr *expr_equality(Region *region, const Expr *left, const Expr *right) {
    return expr_make(
        region, (Expr){EXPR_CALL, "(? = ?)", pair_of(region, left, right), .test = TEST_EQUAL});
}

const Expr *expr_cast(Region *region, const Expr *expr, const char *type) {
    /* The type may hold the user's text, such as a struct's names, so it is no part of the form. */
    return expr_call(region, "CAST(? AS ?)", expr, expr_literal(region, type, NULL));
}

const Expr *expr_wrap(Region *region, Expr wrapper, const Expr *argument) {
    /* A literal takes its type from what it meets, but not once it has become a column. */
    bool is_literal = argument->kind == EXPR_CALL && argument->type;
    wrapper.form = "?";
    wrapper.arguments =
        pair_of(region, is_literal ? expr_cast(region, argument, argument->type) : argument, NULL);
    return expr_make(region, wrapper);
}

const Expr *expr_core(const Expr *expr) {
    while (expr->kind == EXPR_NAMED || expr->kind == EXPR_GROUPED) {
        expr = expr->arguments.items[0];
    }
    return expr;
}

static bool is_leaf(const Expr *expr) {
    return expr->kind == EXPR_COLUMN || expr->kind == EXPR_RESULT;
}

bool expr_is_bare(const Expr *expr) {
    return is_leaf(expr_core(expr));
}

bool expr_has_names(const Expr *expr) {
    bool has_names = expr->anchors || expr->kind == EXPR_NAMED;
    for (size_t i = 0; !has_names && i < expr->arguments.count; i++) {
        has_names = expr_has_names(expr->arguments.items[i]);
    }
    return has_names;
}

static bool is_alike(const Expr *a, const Expr *b, bool (*same)(const Expr *, const Expr *)) {
    bool alike = a->kind == b->kind && a->node == b->node && a->side_input == b->side_input &&
                 strcmp(a->form, b->form) == 0 && a->arguments.count == b->arguments.count;
    for (size_t i = 0; alike && i < a->arguments.count; i++) {
        alike = same(a->arguments.items[i], b->arguments.items[i]);
    }
    return alike;
}

bool expr_reads_same(const Expr *a, const Expr *b) {
    return a == b || (a->kind < EXPR_NAMED && is_alike(a, b, expr_reads_same));
}

bool expr_computes_same(const Expr *a, const Expr *b) {
    return a == b || is_alike(expr_core(a), expr_core(b), expr_computes_same);
}

size_t exprs_find(const Exprs *exprs, const Expr *expr) {
    size_t place = 0;
    while (place < exprs->count && !expr_reads_same(exprs->items[place], expr)) {
        place++;
    }
    return place;
}

void expr_find_leaves(Region *region, const Expr *expr, Exprs *leaves) {
    for (size_t i = 0; i < expr->arguments.count; i++) {
        expr_find_leaves(region, expr->arguments.items[i], leaves);
    }
    bool is_new = is_leaf(expr);
    for (size_t i = 0; is_new && i < leaves->count; i++) {
        is_new = strcmp(leaves->items[i]->form, expr->form) != 0;
    }
    if (is_new) {
        LIST_ADD_IN(region, leaves, expr);
    }
}

typedef struct {
    Text text;
    bool uses_labels;
    size_t padded_by; /* no join is node 0 */
} Printer;

static void print(Printer *printer, const Expr *expr) {
    const char *form = expr->form;
    if (printer->uses_labels && expr->label) {
        text_printf(&printer->text, "%s", expr->label);
        return;
    }
    /* Nodes are numbered from the scans up, so such a guard lies within the padded side. */
    if (expr->kind == EXPR_GUARDED && expr->node <= printer->padded_by) {
        form = "CASE WHEN false THEN ? END";
    }
    for (size_t i = 0; i < expr->arguments.count; i++) {
        size_t length = strcspn(form, "?");
        text_add(&printer->text, form, length);
        print(printer, expr->arguments.items[i]);
        form += length + 1;
    }
    text_printf(&printer->text, "%s", form);
}

const char *expr_sql(Region *region, const Expr *expr) {
    Printer printer = {0};
    print(&printer, expr);
    return region_text(region, &printer.text);
}

/* The NULLs are columns, since DuckDB gives a call on a constant NULL another type. */
const char *expr_select_on_nulls(Region *region, const char *before, const Expr *expr,
                                 const char *after, size_t padded_by) {
    Printer printer = {.padded_by = padded_by};
    text_printf(&printer.text, "SELECT %s", before);
    print(&printer, expr);
    text_printf(&printer.text, "%s FROM (SELECT 0", after);
    Exprs leaves = {0};
    expr_find_leaves(region, expr, &leaves);
    for (size_t i = 0; i < leaves.count; i++) {
        text_printf(&printer.text, ", CAST(NULL AS %s) AS %s", leaves.items[i]->type,
                    leaves.items[i]->form);
    }
    text_printf(&printer.text, ")");
    return region_text(region, &printer.text);
}

const char *expr_label(Region *region, const Expr *expr) {
    enum { WIDTH = 160 };
    Printer printer = {.uses_labels = true};
    print(&printer, expr);
    Span label = span_of(region_text(region, &printer.text));
    if (!expr->label && expr->arguments.count && expr->form[0] == '(') {
        label = (Span){label.data + 1, label.length - 2};
    }
    return region_printf(region, "%s", span_shown(label, WIDTH).text);
}
