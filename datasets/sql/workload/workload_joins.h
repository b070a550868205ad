/* The joins between tables in a file of SELECTs. Nothing is run, so it needs no rows or types, and
 * takes SQL that load_sql.h refuses. */
#pragma once

#include "datasets/load/dataset.h"
#include "datasets/read/table_names.h"
#include "kernels/rows/row.h"

typedef struct {
    size_t tables[SIDES];
    size_t columns[SIDES][MAX_KEY_PARTS];
    size_t column_count;
    JoinType type;
} TableJoin;

typedef struct {
    void (*take)(void *context, const TableJoin *join);
    void *context;
    void (*note)(const char *format, ...); /* is told of tables that are not known */
} JoinConsumer;

/* A join is all the equalities between two tables' bare columns in a statement, be they in ON,
 * USING, WHERE, IN or a correlated subquery. Columns are followed through aliases, subqueries and
 * WITH. */
Status workload_joins_read(const char *path, const NamedTables *tables, JoinConsumer consumer,
                           Error *error);
