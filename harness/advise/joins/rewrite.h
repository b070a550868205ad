/* Advice on a join of two whole tables. */
#pragma once

#include "harness/advise/joins/joins.h"

/* As the user wrote them. */
typedef struct {
    const char *table;
    const Strings *key;
} JoinedTable;

/* Whether the remedy is a hint, to be put into the user's own query. */
bool rewrite_is_hint(const JoinCase *join, const Remedy *remedy);

/* Returns the hint, or a SELECT that gives the join's rows with the left table's columns first.
 * Returns NULL if a name cannot stand in a hint. The remedy must not be a salt or a replication. */
const char *rewrite_join(const JoinCase *join, const JoinedTable tables[SIDES],
                         const Remedy *remedy);
