/* Resolves a statement's column names to stored columns, and collects its join predicates. */
#pragma once

#include "datasets/sql/syntax.h"
#include "datasets/sql/workload/workload_joins.h"

/* A column name in a statement, and the stored column behind it if `is_bare` is set. */
typedef struct {
    const char *qualifier, *name;
    bool is_bare;
    size_t table, column;
    size_t item;   /* numbers the items of all FROM clauses, in the order of writing */
    uint64_t scan; /* tells apart the tables within one item */
    KeyCast cast;
} ColumnRef;

typedef LIST(ColumnRef) ColumnRefs;

typedef struct WithQuery {
    const char *name;
    ColumnRefs outputs;
    const struct WithQuery *earlier;
} WithQuery;

/* The columns and WITH queries that names in a SELECT can refer to. */
typedef struct NameScope {
    ColumnRefs columns;
    const WithQuery *with;
    const struct NameScope *outer;
    size_t first_item;
} NameScope;

typedef struct {
    ColumnRef sides[SIDES]; /* the one written first is the left */
    JoinType type;
    bool is_usable; /* or else the two columns meet in some other condition */
} JoinPredicate;

typedef LIST(JoinPredicate) JoinPredicates;

/* The qualifier may be empty. NULL if there is none. */
const ColumnRef *column_refs_find(const ColumnRefs *columns, const char *qualifier,
                                  const char *name);

/* The column that an expression refers to, through casts. `is_bare` is false for any other
 * expression. */
ColumnRef name_scope_resolve(const NameScope *scope, const json_t *node);

/* Adds it unless both are of the same use of one table. */
void join_predicates_add(Region *region, JoinPredicates *list, ColumnRef a, ColumnRef b,
                         JoinType type);

/* Adds those that hold wherever the condition does, and an unusable one for any other part of it
 * that spans two tables. */
void join_predicates_add_implied(Region *region, const NameScope *scope, const json_t *condition,
                                 JoinType type, JoinPredicates *list);

/* Makes a join of all the usable ones between the same two tables, and empties the list. Returns
 * the other conditions, one for each pair of tables that has no join. */
JoinPredicates join_predicates_emit(Region *region, JoinPredicates *list, JoinConsumer consumer);
