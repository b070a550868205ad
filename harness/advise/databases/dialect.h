/* The SQL of each database that --database names. Each is one file in this folder. */
#pragma once

#include "datasets/databases/database.h"
#include "harness/advise/databases/sql.h"

typedef enum { STORE_BY_KEY, STORE_REPLICATED, STORE_WITHOUT_KEY, STORINGS } Storing;

/* How a table should be stored. Names are as the user wrote them. */
typedef struct {
    Storing storing;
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

/* The same with its names in SQL. Where a table must be made anew, `fresh` takes its name and the
 * old one stays as `retired`. */
typedef struct {
    const TableDesign *design;
    char *table, *fresh, *retired, *key;
    char *bare_table, *bare_retired;
} DesignSql;

typedef struct {
    char *(*write)(const DesignSql *sql); /* NULL if the database has no such storage */
    const char *cost;
} Statement;

enum { SALTS = 256 };

/* One of SALTS values that spread a hot key's rows. */
typedef struct {
    const char *of_row; /* in a SELECT from one table, whose alias is whole_row */
    const char *all;    /* a SELECT of them, as `salt` */
    const char *first, *second;
} Salting;

/* How it runs joins and aggregates, and how it can be steered. All are optional. A hint has no
 * comment marks, and is the caller's to free. */
typedef struct {
    /* `tables` together make one side of a join. Empty if it cannot be said. */
    char *(*broadcast_hint)(const Strings *tables);
    bool hints_subqueries;

    /* `values` is a list in SQL; NULL for a GROUP BY. */
    char *(*skew_hint)(const Strings *tables, const Strings *columns, const char *values);
    bool (*hint_takes)(const char *value, bool is_number);
    size_t most_hinted; /* values */

    bool broadcasts_right;  /* it never hashes: GLOBAL sends the right side to every node */
    bool needs_no_stages;   /* count(DISTINCT) gains nothing from a GROUP BY below it */
    const char *fence;      /* ends a subquery that is to be computed first, and broadcast */
    const Salting *salting; /* if not PostgreSQL's */
    const char *caveat;     /* of any rewrite */
} JoinWays;

typedef struct {
    DatabaseId database;
    Quoting quoting;

    Statement statements[STORINGS];
    bool has_one_key_column, refuses_null_keys;
    int partition_levels;          /* that its statement for a key sets too */
    uint64_t most_replicated_rows; /* if its makers name a limit */

    JoinWays joins;
} SqlDialect;

#define DECLARE_DIALECT(name) extern const SqlDialect dialect_##name;
EACH_DATABASE(DECLARE_DIALECT)

/* Without --database, SQL is for `usual`. */
const SqlDialect *sql_dialect(DatabaseId database, DatabaseId usual);

static inline const char *sql_dialect_title(const SqlDialect *dialect) {
    return databases[dialect->database]->title;
}

const Salting *sql_dialect_salting(const SqlDialect *dialect);

/* The statements that store a table so, or NULL if the database cannot. The caller frees them. */
char *sql_for_design(const SqlDialect *dialect, const TableDesign *design);
