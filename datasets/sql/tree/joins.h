/* Builds joins, and finds each condition its place: in a scan, as a join's key, or on the output of
 * an operator. */
#pragma once

#include "datasets/sql/tree/tree.h"

/* The inner join of some pieces of the tree, under conditions that have no place yet. */
typedef struct {
    LIST(size_t) pieces;
    Exprs pending;
} JoinGraph;

JoinGraph join_graph_of(Tree *tree, size_t node);
void join_graph_add(Tree *tree, JoinGraph *relation, const JoinGraph *more);

/* Joins the pieces that an equality links, in the order in which they were written. */
void join_graph_connect(Tree *tree, JoinGraph *relation);

/* Makes it one piece, which it returns. What stays pending is for the coordinator. */
size_t join_graph_settle(Tree *tree, JoinGraph *relation);

/* The same, for an operator that needs its rows to be final. */
size_t join_graph_seal(Tree *tree, JoinGraph *relation);

/* Joins `right` to `left` by any join but an inner one, and returns the join. */
size_t join_graph_join(Tree *tree, JoinGraph *left, JoinType type, JoinGraph *right,
                       const Exprs *on);

/* For FULL JOIN USING: adds a key, and returns the value of whichever side has one. */
const Expr *join_merge(Tree *tree, size_t join, const Expr *left, const Expr *right);

void join_add_key(Tree *tree, size_t join, const Expr *left, const Expr *right);

/* Call it once a join from join_graph_join has all its keys. */
void join_require_key(Tree *tree, size_t number);
