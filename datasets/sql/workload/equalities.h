/* Which tables' columns a statement's names stand for, and which of those it requires to be equal.
 */
#pragma once

#include "datasets/sql/syntax.h"
#include "datasets/sql/workload/workload_joins.h"

/* A name in a statement, and the table's column behind it if it stands for a bare one. */
typedef struct {
    const char *qualifier, *name;
    bool is_bare;
    size_t table, column;
    size_t item;   /* numbers the items of all FROM clauses, in the order of writing */
    uint64_t scan; /* tells apart the tables within one item */
    KeyCast cast;
} Origin;

typedef LIST(Origin) Origins;

typedef struct Named {
    const char *name;
    Origins outputs;
    const struct Named *earlier;
} Named;

/* What a SELECT can see. */
typedef struct Sight {
    Origins origins;
    const Named *with;
    const struct Sight *outer;
    size_t first_item;
} Sight;

typedef struct {
    Origin sides[SIDES]; /* the one written first is the left */
    JoinType type;
    bool is_usable; /* or else the two columns meet in some other condition */
} Equality;

typedef LIST(Equality) Equalities;

/* The qualifier may be empty. NULL if there is none. */
const Origin *origins_find(const Origins *origins, const char *qualifier, const char *name);

/* What an expression stands for. */
Origin sight_find(const Sight *sight, const json_t *node);

/* Adds it unless both are of the same use of one table. */
void equalities_add(Region *region, Equalities *list, Origin a, Origin b, JoinType type);

/* Adds those that hold wherever the condition does, and an unusable one for any other part of it
 * that spans two tables. */
void equalities_add_implied(Region *region, const Sight *sight, const json_t *condition,
                            JoinType type, Equalities *list);

/* Makes a join of all the usable ones between the same two tables, and empties the list. Returns
 * the other conditions, one for each pair of tables that has no join. */
Equalities equalities_hand_over(Region *region, Equalities *list, JoinConsumer consumer);
