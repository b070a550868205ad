/* The predicates and hints that rewrites are made of. The join's region owns all results. */
#pragma once

#include "harness/advise/joins/remedy.h"

/* One side's key columns, each in SQL. */
typedef LIST(const char *) KeySql;

/* A composite value has parentheses, and `between` between its parts. */
const char *join_sql_value(const JoinCase *join, const FrequentValue *value, const char *between);

/* The key's columns, separated by commas. */
const char *join_sql_key(const JoinCase *join, KeySql key);

/* Predicates for keys with a NULL in any part, and in no part. */
const char *join_sql_is_null(const JoinCase *join, KeySql key);
const char *join_sql_is_keyed(const JoinCase *join, KeySql key);

/* A predicate for the values that the remedy spreads on `side`, or on either side for SIDES. */
const char *join_sql_is_hot(const JoinCase *join, const Remedy *remedy, Side side, KeySql key);

/* A predicate for any other value. It and join_sql_is_hot are both false of a NULL key. */
const char *join_sql_is_cold(const JoinCase *join, const Remedy *remedy, KeySql key);

/* `test` is IN or NOT IN. */
const char *join_sql_is_in(const JoinCase *join, KeySql key, const char *test, const char *select);

/* The hint for a broadcast or for a side's skew, without its comment marks; NULL if the remedy has
 * none for that side. `tables` are all that make up the side, by their names in the query. */
const char *join_sql_hint(const JoinCase *join, const Remedy *remedy, Side side,
                          const Strings *tables, const Strings *columns);
