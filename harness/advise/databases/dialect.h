/* The SQL of each database that --database names. Each is one file in this folder. */
#pragma once

#include "datasets/databases/database.h"
#include "harness/advise/databases/sql.h"

typedef enum { STORE_BY_KEY, STORE_REPLICATED, STORE_WITHOUT_KEY, STORINGS } Storing;

/* How a table should be stored. Names are as the user wrote them. */
typedef struct {
    Storing storing;
    const char *table;
    const Words *key; /* for STORE_BY_KEY */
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

typedef struct {
    DatabaseId database;
    Quoting quoting;

    Statement statements[STORINGS];
    bool has_one_key_column, refuses_null_keys;
    int partition_levels;          /* that its statement for a key sets too */
    uint64_t most_replicated_rows; /* if its makers name a limit */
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
