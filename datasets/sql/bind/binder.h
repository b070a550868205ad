/* Turns the syntax tree into a Tree. DuckDB has accepted the statement by then, so what is not
 * understood here is valid SQL that we refuse. One file has each part of a SELECT. */
#pragma once

#include "datasets/sql/bind/scope.h"
#include "datasets/sql/syntax.h"
#include "datasets/sql/tree/joins.h"

/* The first `count` entries of a WITH clause, and those of the clauses around it. */
typedef struct With {
    const json_t *entries;
    size_t count;
    const struct With *outer;
} With;

/* What an aggregate groups by: as written, and as it is above the aggregate. */
typedef struct {
    size_t node;
    Exprs written, results;
} Grouping;

/* Where an expression stands. A name is a column, or else an alias, or else the outer query's. */
typedef struct BindContext {
    Tree *tree;
    const SqlTables *tables;
    const With *with;
    const Scope *scope;
    const json_t *select_list;
    size_t alias_count; /* the items of the list whose aliases can be used */
    const struct BindContext *outer;
    const Grouping *having; /* in HAVING, an alias goes before a column that is not grouped by */
} BindContext;

/* Some rows, and the names of their columns. */
typedef struct {
    JoinGraph relation;
    Scope scope;
} BoundBlock;

/* scalars.c */
const Expr *bind_scalar(const BindContext *context, const json_t *node);

/* from.c: `context` gives no names but those of tables. */
BoundBlock bind_from(const BindContext *context, const json_t *from);

/* conditions.c. Adds the parts that AND joins. */
void bind_conjuncts(const BindContext *context, const json_t *condition, Exprs *conjuncts);

/* Applies WHERE or HAVING, which may be NULL. The conditions that use the outer query's columns go
 * to `correlated` instead. */
void bind_filter(const BindContext *context, const json_t *condition, JoinGraph *relation,
                 Exprs *correlated);

/* grouping.c. Each adds an aggregate above the relation. */
Grouping bind_group_by(const BindContext *context, const json_t *select, const Scope *outputs,
                       JoinGraph *relation);
Grouping bind_distinct(Tree *tree, const Scope *outputs, JoinGraph *relation);

/* An expression of the aggregate's input, in terms of its output. */
const Expr *grouping_lift(Tree *tree, const Grouping *grouping, const Expr *expr);

/* select.c. A subquery of FROM, or with `correlated` one of EXISTS or IN within `context`. */
BoundBlock bind_subquery(const BindContext *context, const json_t *select, Exprs *correlated);

/* The output that a number in GROUP BY or ORDER BY stands for, or NULL. */
const Expr *output_at_position(const Scope *outputs, const json_t *node);

/* What is left for the coordinator to do with the root's rows. */
typedef struct {
    size_t root;
    Scope outputs;
    Exprs filters, order;
    Names directions; /* of `order`, such as "DESC NULLS FIRST" */
    bool is_distinct;
    const Expr *limit, *offset; /* optional */
} FinalSteps;

FinalSteps bind_statement(Tree *tree, const SqlTables *tables, const json_t *select);
