/* What a database knows of its tables after ANALYZE, read from an export of pg_stats. */
#pragma once

#include "datasets/read/table_file.h"
#include "datasets/read/table_names.h"

typedef struct {
    char *name;
    char *type; /* as the database spells it; NULL if the export does not say */
    double null_share;
    double distinct; /* a count, or if negative a share of the rows; 0 if it is not known */
    double width;    /* of a value that is not NULL, in bytes; 0 if it is not known */
    Words common;    /* the commonest values, */
    double *shares;  /* and each one's share of all rows */
    Words bounds;    /* values that cut the other rows into equal parts, in ascending order */
} ColumnStatistics;

typedef struct {
    char *schema, *name; /* as they are in the catalog; the schema may be empty */
    char *distribution;  /* the clause that places its rows; NULL if the export does not say */
    uint64_t rows;
    bool has_rows;
    ColumnStatistics *columns;
    size_t column_count, column_capacity;
} TableStatistics;

/* The user's tables, in order of schema and name. */
typedef struct {
    const char *name; /* of the file, for messages */
    TableStatistics *tables;
    size_t count, capacity;
    NamedTables names; /* of the same tables */
} Catalog;

/* Whether these are the columns of an export of pg_stats. */
bool catalog_has_header(const Words *columns);

/* Free it even after an error. */
Status catalog_read(Catalog *catalog, const char *path, const char *name,
                    const FileOptions *options, Error *error);
void catalog_free(Catalog *catalog);

/* How many rows ANALYZE has looked at, if the table had as many. */
double column_statistics_sample(const ColumnStatistics *column);

/* The bytes of an average row; 0 if the export has no widths. */
double table_statistics_width(const TableStatistics *table);
