/* What a database knows of its tables after ANALYZE, read from an export of pg_stats. */
#pragma once

#include "datasets/read/table_file.h"
#include "datasets/read/table_names.h"
#include "kernels/base/region.h"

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
