/* The pieces of SQL that hints and rewrites are made of. They last as long as the join's region. */
#pragma once

#include "harness/advise/joins/remedy.h"

/* One side's key columns, each in SQL. */
typedef LIST(const char *) KeySql;

/* A composite value has parentheses, and `between` between its parts. */
const char *sql_of_value(const JoinCase *join, const FrequentValue *value, const char *between);

/* With commas. */
const char *sql_of_key(const JoinCase *join, KeySql key);

/* Whether any part is NULL, and whether none is. */
const char *sql_is_null(const JoinCase *join, KeySql key);
const char *sql_is_keyed(const JoinCase *join, KeySql key);

/* Whether the key has a value that the remedy spreads on `side`, or on either for SIDES. */
const char *sql_is_hot(const JoinCase *join, const Remedy *remedy, Side side, KeySql key);

/* Whether it has another value. Neither is true of a NULL key. */
const char *sql_is_cold(const JoinCase *join, const Remedy *remedy, KeySql key);

/* `test` is IN or NOT IN. */
const char *sql_is_in(const JoinCase *join, KeySql key, const char *test, const char *select);

/* The hint for a broadcast or for a side's skew, without its comment marks; NULL if the remedy has
 * none for that side. `tables` are all that make up the side, by their names in the query. */
const char *sql_hint(const JoinCase *join, const Remedy *remedy, Side side, const Strings *tables,
                     const Strings *columns);
