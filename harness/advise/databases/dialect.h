/* The SQL of each database that --database names. Each is one file in this folder.
 *
 * A statement that replaces a table must keep everything that belongs to it, or else fail and
 * change nothing. Where a dialect cannot check that, it uses sql_manual_copy. */
#pragma once

#include "datasets/databases/database.h"
#include "harness/advise/databases/sql.h"
#include "mpi/plan/strategy.h"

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

/* Expressions for the salts 0 to SALTS - 1, which spread a hot key's rows. */
typedef struct {
    /* A hash of these columns. A random salt would change if a task were retried. */
    const char *(*of_row)(Region *region, const char *columns);
    /* In a select list: makes a row for each salt where the predicate holds, and elsewhere for 0.
     */
    const char *(*copies)(Region *region, const char *predicate);
} Salting;

/* What a planner does unasked. Zeroed, it hashes both sides of every join. */
typedef struct {
    bool broadcasts_by_cost; /* a small side, if that sends less */
    double broadcast_bytes;  /* or any side up to this size, if it is above 0 */
    bool broadcasts_not_in;  /* its right side, whatever the size */
    SplitSettings split;     /* of large partitions; never if the factor is 0 */
    bool counts_in_stages;   /* count(DISTINCT) does not bring a group's rows to one node */
} Planner;

/* How the database runs joins and aggregates, and which hints it has. All members are optional. A
 * hint is returned without its comment marks. */
typedef struct {
    Planner planner; /* with its default settings */

    /* The statements that change how partitions are split. With `forces`, they are split even if a
     * later operator then needs another exchange. */
    const char *(*set_split)(Region *region, SplitSettings split, bool forces);

    /* `tables` together make one side of a join. Empty if it cannot be said. */
    const char *(*broadcast_hint)(Region *region, const Strings *tables);

    /* `values` is a list in SQL; NULL for a GROUP BY. */
    const char *(*skew_hint)(Region *region, const Strings *tables, const Strings *columns,
                             const char *values);
    bool (*hint_takes)(const char *value, bool is_number);
    size_t most_hinted; /* values */

    /* The tests run its advice. Any other gets only a hint, a key filter or one statement. */
    bool is_tested;
    bool broadcasts_right;   /* it never hashes: GLOBAL sends the right side to every node */
    bool gathers_subqueries; /* they pass through its coordinator, so it gets no key filter */
    bool reads_columns;      /* a scan reads only the columns that it needs */
    const Salting *salting;  /* NULL if no join is salted */
    const char *caveat;      /* of any rewrite */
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
