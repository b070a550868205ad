/* What a database knows of its tables after ANALYZE, read from an export of pg_stats. */
#pragma once

#include "datasets/databases/database.h"
#include "datasets/databases/stored_column.h"
#include "datasets/keys/key.h"
#include "datasets/load/spool.h"
#include "datasets/profile/key_profile.h"
#include "datasets/read/table_file.h"
#include "datasets/read/text/records.h"
#include "kernels/base/region.h"
#include "kernels/base/status.h"

typedef struct {
    char *name;
    char *type; /* as the database spells it; NULL if the export does not say */
    double null_share;
    double distinct; /* a count, or if negative a share of the rows; 0 if it is not known */
    double width;    /* of a value that is not NULL, in bytes; 0 if it is not known */
    Strings common;  /* the commonest values, */
    double *shares;  /* and each one's share of all rows */
    Strings bounds;  /* values that cut the other rows into equal parts, in ascending order */
} ColumnStatistics;

typedef struct {
    char *schema, *name;  /* as they are in the catalog; the schema may be empty */
    char *stored_by;      /* as --stored-by would say it; NULL if the export does not */
    char *distributed_by; /* as the export says it, or NULL */
    uint64_t rows;
    bool has_rows;
    LIST(ColumnStatistics) columns; /* none if it has no statistics */
} TableStatistics;

/* The user's tables, in order of schema and name. */
typedef struct {
    const char *name; /* of the file, for messages */
    LIST(TableStatistics) tables;
    NamedTables names; /* of the same tables */
    Region memory;     /* owns all of the above but `name` */
} Catalog;

/* Whether these are the columns of an export of pg_stats. */
bool catalog_has_header(const Strings *columns);

/* Free it even after an error. */
Status catalog_read(Catalog *catalog, const char *path, const char *name,
                    const FileOptions *options, Error *error);
void catalog_free(Catalog *catalog);

/* How many rows ANALYZE has looked at, if the table had as many. */
double column_statistics_sample(const ColumnStatistics *column);

/* As SQL names it: with its schema, unless that is public and the name is no other's. The caller
 * frees it. */
char *catalog_table_name(const Catalog *catalog, const TableStatistics *table);

/* These fail if the table has no statistics, or its size is not known; and if ANALYZE did not count
 * the column's values, as for json, xml, points or ranges. */
Status table_statistics_need_rows(const TableStatistics *table, Error *error);
Status column_statistics_need_values(const ColumnStatistics *column, Error *error);

/* The bytes of a column in an average row; 0 if the export has no widths. */
static inline double column_statistics_bytes(const ColumnStatistics *column) {
    return column->width * (1 - column->null_share);
}

/* array_literal.c: an array as PostgreSQL writes it: {1,"a b","say \"hi\""}. */

/* Adds the elements of a one-dimensional array, but for NULL ones. False if it is no such array. */
bool array_literal_parse(Span text, Strings *elements);

/* export.c: the query that exports a database's statistics, and what it adds to pg_stats. */

/* It writes CSV to psql's output. The caller frees it. NULL after an error. */
char *export_query(DatabaseId database, Error *error);

/* Turns its `distributed_by` into what --stored-by would say: replicated, round-robin, or columns
 * in quotes. NULL if it says none of these. The caller frees it. */
char *export_storage_rule(Span clause);

/* typed_column.c: a column of the statistics, with its values read as those of a file's column
 * would be. */

typedef struct {
    const ColumnStatistics *statistics;
    ColumnType seen; /* of the values that the statistics name */
    KeyReading reading;
    StoredColumn stored;
    const char *type_name; /* from the export; NULL if it has none, or --column-type overrules it */
} TypedColumn;

/* `side` may be NULL. A type from --column-type comes before that of the export. */
TypedColumn typed_column_of(const TableStatistics *table, size_t column,
                            const DatabaseChoice *database, const char *side, KeyType key_type);

/* All of a table's. The caller frees the array. */
TypedColumn *typed_columns_of(const TableStatistics *table, const DatabaseChoice *database,
                              KeyType key_type);

/* How far the nodes of a key with these parts are the database's own. */
NodeNote typed_columns_note(const DatabaseChoice *database, const TypedColumn *parts, size_t count);

/* estimated_profile.c: what storing a table by a key would do, judged from statistics. */

/* Fills and judges a profile whose columns and layout are set. They are places in `columns`. */
void profile_estimate(KeyProfile *profile, uint64_t rows, const TypedColumn *columns,
                      const DatabaseChoice *database);

/* load_statistics.c: the two tables of a join as models, from their statistics. Only a prediction
 * can use them. */

/* A side's `path` is the name of its table, and its `stored_by` may name the key's own columns. */
Status load_statistics(const Cluster *cluster, const Catalog *catalog, const FileSide sides[SIDES],
                       const LoadRules *rules, Dataset *dataset, Error *error);
