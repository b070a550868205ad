/* Advice on a join of two whole tables. */
#pragma once

#include "harness/advise/joins/remedy.h"

/* As the user wrote them. */
typedef struct {
    const char *table;
    const Strings *key;
} JoinedTable;

/* Whether the remedy is a hint, to be put into the user's own query. */
bool rewrite_is_hint(const JoinCase *join, const Remedy *remedy);

/* That hint; or else a SELECT with the rows of the join, which has the left table's columns and
 * then the right one's. NULL if the names do not allow it. The remedy is no salt or replication. */
const char *rewrite_join(const JoinCase *join, const JoinedTable tables[SIDES],
                         const Remedy *remedy);
