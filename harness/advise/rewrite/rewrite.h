/* Writes a join's remedy into a statement, which is a user's query or is synthesised for two
 * tables. A rewrite gives the same rows for any data, and not only for those that we saw. */
#pragma once

#include "harness/advise/joins/joins.h"
#include "harness/advise/rewrite/edits.h"

/* A table in a FROM. Zeroed if it was not found. */
typedef struct {
    TextRange range;          /* with its alias */
    const char *name, *alias; /* in SQL; without an alias they are the same */
} TableText;

/* Where one input of a join stands. A remedy is refused if it needs a member that is zeroed. */
typedef struct {
    TableText table; /* that has all of the key's columns */
    KeySql key;
    bool is_table; /* the input is that table alone, so changing its rows affects no other join */

    TableText salted;    /* the table whose rows get a salt, */
    KeySql salt_columns; /* from these, whose values seldom repeat */

    size_t select;                     /* where its hints go, */
    Strings hint_tables, hint_columns; /* with the names as the database stores them */
} InputText;

typedef struct {
    InputText inputs[SIDES];
    size_t equality; /* of the keys, if a salt may be compared before it and be added to tables */

    /* If the join is of the two tables alone, and on nothing but its keys. */
    TextRange whole;
    const char *outputs; /* the select list of a statement that could stand for it */
    const char *alias;   /* of that, as a subquery; NULL if `whole` is the statement */
    TextEdits renames;   /* of the columns that then come from it */
} JoinText;

/* The names that rewrites introduce, which the statement must not have. */
bool rewrite_has_own_names(const char *sql);

/* Adds the edits or hints of a remedy, which is no setting or replication. Returns false if the
 * text does not allow them. */
bool rewrite_join(const JoinCase *join, const JoinText *text, const Remedy *remedy,
                  SqlChange *change);

/* The equalities of the two tables' keys. */
const char *rewrite_keys_are_equal(const JoinCase *join, const JoinText *text);

/* two_tables.c: advice on a join of two whole tables. */

typedef struct {
    const char *table; /* as the user wrote it */
    const Strings *key;
    Strings columns, salt_columns; /* all, and those to salt by; empty if they are not known */
} JoinedTable;

/* Whether the remedy is a hint, to be put into the user's own query. */
bool rewrite_is_hint(const JoinCase *join, const Remedy *remedy);

/* Returns the hint, the settings, or a SELECT that gives the join's rows with the left table's
 * columns first. Returns NULL if it cannot be written. */
const char *rewrite_two_tables(const JoinCase *join, const JoinedTable tables[SIDES],
                               const Remedy *remedy);
