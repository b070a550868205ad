/* An expression whose names have been bound. We never evaluate one: we find out which table's rows
 * it depends on, and write it out again for DuckDB. */
#pragma once

#include "kernels/base/region.h"
#include "mpi/query/query.h"

/* A set of the plan's nodes. */
typedef uint64_t NodeSet;
_Static_assert(MAX_OPERATORS <= 64, "a NodeSet has a bit for each operator");

static inline NodeSet node_bit(size_t node) {
    return (NodeSet)1 << node;
}

typedef enum {
    EXPR_CALL,      /* a function, an operator or a literal */
    EXPR_COLUMN,    /* of the table that `node` scans */
    EXPR_RESULT,    /* what `node` makes while the query runs, such as a sum */
    EXPR_AGGREGATE, /* as written, until its query's grouping turns it into a result */
    EXPR_GROUPING,  /* likewise GROUPING() */

    /* These stand for their one argument. */
    EXPR_NAMED,   /* a subquery's output */
    EXPR_GROUPED, /* the aggregate `node` groups by it */
    EXPR_GUARDED, /* but is NULL where the outer join `node` pads its side */
} ExprKind;

/* The calls that can become a join's key or an operator's condition. */
typedef enum {
    TEST_OTHER,
    TEST_EQUAL,
    TEST_LESS,
    TEST_AT_MOST,
    TEST_GREATER,
    TEST_AT_LEAST,
    TEST_BETWEEN,
    TEST_IS_NULL,
    TEST_IS_NOT_NULL,
} Test;

typedef struct Expr Expr;

typedef LIST(const Expr *) Exprs;

struct Expr {
    ExprKind kind;
    /* SQL. With arguments it has a ? for each, and none of the user's text. A column or a result
     * has a name of our own. */
    const char *form;
    Exprs arguments;
    const char *label; /* the user's name for it, if it has one */
    const char *type;  /* of a column, a result or a literal */
    size_t node;
    size_t side_input; /* of a guard: the join's input on that side */
    Test test;
    Function function;      /* of an aggregate */
    bool is_average;        /* whose function is then the sum */
    struct ValueSlot *slot; /* of a result */
    size_t table_place;     /* of a column */
    const char *stored;     /* of a column: its SQL in terms of the table's source */

    /* Of it and all its arguments. */
    NodeSet anchors; /* the nodes whose rows it depends on */
    NodeSet makers;  /* those whose results it uses */
    bool has_aggregate;
    size_t size;
};

/* A copy that lasts, with the last four members completed from its arguments. */
const Expr *expr_make(Region *region, Expr expr);

/* `type` may be NULL, as for NULL itself. */
const Expr *expr_literal(Region *region, const char *sql, const char *type);
const Expr *expr_true(Region *region);

/* `second` may be NULL. */
const Expr *expr_call(Region *region, const char *form, const Expr *first, const Expr *second);
const Expr *expr_equality(Region *region, const Expr *left, const Expr *right);
const Expr *expr_cast(Region *region, const Expr *expr, const char *type);

/* Completes one of the kinds that stand for their argument. */
const Expr *expr_wrap(Region *region, Expr wrapper, const Expr *argument);

/* Without the wrappers that leave its value as it is. */
const Expr *expr_core(const Expr *expr);

/* Whether it is a bare column or result, which is NULL wherever a join pads its side. */
bool expr_is_bare(const Expr *expr);

/* Whether a column was named in it, be that only a subquery's constant. */
bool expr_has_names(const Expr *expr);

/* Whether the two were written alike, as GROUP BY matches them; and whether they are computed
 * alike.
 */
bool expr_reads_same(const Expr *a, const Expr *b);
bool expr_computes_same(const Expr *a, const Expr *b);

/* The place of the first that reads the same, or exprs->count. */
size_t exprs_find(const Exprs *exprs, const Expr *expr);

/* Adds the columns and results in it that are not there yet. */
void expr_find_leaves(Region *region, const Expr *expr, Exprs *leaves);

const char *expr_sql(Region *region, const Expr *expr);

/* A SELECT that gives `before`, the expression and `after` on one row in which every leaf is NULL.
 * That is the row that the join `padded_by` makes, or with 0 one from the tables. */
const char *expr_select_on_nulls(Region *region, const char *before, const Expr *expr,
                                 const char *after, size_t padded_by);

/* For people. */
const char *expr_label(Region *region, const Expr *expr);
