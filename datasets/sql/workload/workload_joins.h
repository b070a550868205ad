/* The joins between tables in a file of SQL statements. Nothing is run, so it needs no rows or
 * types, and takes SQL that load_sql.h refuses. */
#pragma once

#include "datasets/load/dataset.h"
#include "datasets/read/table_file.h"
#include "kernels/rows/row.h"

typedef enum { CAST_NONE, CAST_TO_TEXT, CAST_TO_NUMBER } KeyCast;

typedef struct {
    size_t tables[SIDES];
    size_t columns[SIDES][MAX_KEY_PARTS];
    size_t column_count;
    JoinType type;
    KeyCast casts[SIDES][MAX_KEY_PARTS];
} TableJoin;

typedef struct {
    void (*take)(void *context, const TableJoin *join);
    void *context;
    void (*note)(const char *format, ...); /* is told of whatever is left out */
} JoinConsumer;

/* A join is all the equalities between two tables' columns in a statement, be they in ON, USING,
 * WHERE, IN or a correlated subquery. Columns are followed through aliases, subqueries, WITH, and
 * casts to text or to a number. Fails only if no query in the file can be parsed. */
Status workload_joins_read(const char *path, const NamedTables *tables, JoinConsumer consumer,
                           Error *error);
