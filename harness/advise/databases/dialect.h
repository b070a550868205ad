/* The SQL of each database that --database names. Each is one file in this folder.
 *
 * A statement that replaces a table must keep everything that belongs to it, or else fail and
 * change nothing. Where a dialect cannot check that, it uses sql_manual_copy. */
#pragma once

#include "datasets/databases/database.h"
#include "harness/advise/databases/sql.h"
#include "mpi/plan/plan.h"

typedef enum { STORE_BY_KEY, STORE_REPLICATED, STORE_WITHOUT_KEY, STORAGE_KINDS } StorageKind;

/* How a table should be stored. Names are as the user wrote them. */
typedef struct {
    StorageKind storage_kind;
    const char *table;
    const Strings *key; /* for STORE_BY_KEY */
    uint32_t nodes;

    /* The rest is optional. */
    uint32_t partitions;
    bool is_replicated_now;
    const char *joined_to; /* a table with a key of the same type, whose rows these should meet */
    Sharding sharding;
    const char *period_column, *period_grain; /* of second-level partitions; day, month or year */
    uint64_t kept_periods;
    bool drops_periods; /* or else `kept_periods` is only how many there are now */
} TableDesign;

/* The same with its names in SQL. `copy` names the new table, where one is needed. */
typedef struct {
    const TableDesign *design;
    Region *region; /* owns all the text that is written for it */
    const char *table, *copy, *key;
} DesignSql;

/* A script that replaces nothing: the instructions for the user's own CREATE TABLE as a comment,
 * the INSERT that fills that table if it is empty, and a count of both tables' rows, which ends
 * with `settings`. */
const char *sql_manual_copy(const DesignSql *sql, const char *instructions, const char *insert,
                            const char *settings);

typedef struct {
    const char *(*write)(const DesignSql *sql); /* NULL if the database has no such storage */
    const char *cost;
} StorageStatement;

/* One of SALTS values that spread a hot key's rows. */
typedef struct {
    const char *of_row; /* in a SELECT from one table, whose alias is whole_row */
    const char *all;    /* a SELECT of them, as `salt` */
    const char *first, *second;
} Salting;

extern const Salting sql_postgres_salting;

/* How the database runs joins and aggregates, and which hints it has. All members are optional. A
 * hint is returned without its comment marks. */
typedef struct {
    /* `tables` together make one side of a join. Empty if it cannot be said. */
    const char *(*broadcast_hint)(Region *region, const Strings *tables);
    bool hints_subqueries;

    /* `values` is a list in SQL; NULL for a GROUP BY. */
    const char *(*skew_hint)(Region *region, const Strings *tables, const Strings *columns,
                             const char *values);
    bool (*hint_takes)(const char *value, bool is_number);
    size_t most_hinted; /* values */

    bool broadcasts_right;   /* it never hashes: GLOBAL sends the right side to every node */
    bool needs_no_stages;    /* count(DISTINCT) gains nothing from a GROUP BY below it */
    bool gathers_subqueries; /* they pass through its coordinator, so no join is rewritten */
    bool avoids_not_in;     /* NOT IN (SELECT ...) may become a nested loop, so no rewrite has it */
    const Salting *salting; /* NULL if no join is salted */
    const char *caveat;     /* of any rewrite */
} JoinTraits;

typedef struct {
    DatabaseId database;
    Quoting quoting;

    StorageStatement statements[STORAGE_KINDS];
    bool has_one_key_column, refuses_null_keys;
    bool has_no_default_key;  /* a table has no hash key unless its definition names one */
    bool joins_type_families; /* int4 and int8 keys are co-located, and so are text and varchar */
    const char *local_join_needs;  /* optional: the settings for a join of co-located tables */
    int partition_levels;          /* that its statement for a key sets too */
    uint64_t most_replicated_rows; /* if its makers name a limit */

    JoinTraits joins;
} SqlDialect;

#define DECLARE_DIALECT(name) extern const SqlDialect dialect_##name;
EACH_DATABASE(DECLARE_DIALECT)

/* Without --database, SQL is for `usual`. */
const SqlDialect *sql_dialect(DatabaseId database, DatabaseId usual);

static inline const char *sql_dialect_title(const SqlDialect *dialect) {
    return databases[dialect->database]->title;
}

/* The statements that store a table so, or NULL if the database cannot. The caller frees them. */
char *sql_for_design(const SqlDialect *dialect, const TableDesign *design);
