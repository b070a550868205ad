/* Builds joins, and finds each condition its place: in a scan, as a join's key, or on the output of
 * an operator. */
#pragma once

#include "datasets/sql/tree/tree.h"

/* The inner join of some pieces of the tree, under conditions that have no place yet. */
typedef struct {
    LIST(size_t) pieces;
    Exprs pending;
} Relation;

Relation relation_of(Tree *tree, size_t node);
void relation_add(Tree *tree, Relation *relation, const Relation *more);

/* Joins the pieces that an equality links, in the order in which they were written. */
void relation_connect(Tree *tree, Relation *relation);

/* Makes it one piece, which it returns. What stays pending is for the coordinator. */
size_t relation_settle(Tree *tree, Relation *relation);

/* The same, for an operator that needs its rows to be final. */
size_t relation_seal(Tree *tree, Relation *relation);

/* Joins `right` to `left` by any join but an inner one, and returns the join. */
size_t relation_join(Tree *tree, Relation *left, JoinType type, Relation *right, const Exprs *on);

/* For FULL JOIN USING: adds a key, and returns the value of whichever side has one. */
const Expr *join_merge(Tree *tree, size_t join, const Expr *left, const Expr *right);

void join_add_key(Tree *tree, size_t join, const Expr *left, const Expr *right);

/* Call it once a join from relation_join has all its keys. */
void join_require_key(Tree *tree, size_t number);
