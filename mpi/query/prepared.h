/* What is known of a query before it runs, and what its runs share. For this folder alone. */
#pragma once

#include "mpi/query/column_hash.h"
#include "mpi/query/run.h"

/* Travels like a column, where rows may be exchanged. */
enum { ID_COLUMN = NO_COLUMN };

typedef struct {
    size_t reader;          /* the parent operator; none for the root */
    Columns handed;         /* only those that the parent reads */
    const ColumnHash *hash; /* of its key */
    uint64_t first_id;      /* a scan's, on this rank */
} PreparedOperator;

/* What a database's catalogue knows of a column. */
typedef struct {
    WordRange range;
    bool may_be_null;
} ColumnFacts;

struct PreparedQuery {
    const Cluster *cluster;
    const Query *query;
    const BaseTable *tables;
    uint32_t nodes;
    PreparedOperator operators[MAX_OPERATORS];
    ColumnFacts stored_columns[MAX_QUERY_COLUMNS];

    uint64_t salt; /* with which no two keys of several columns have yet been seen to collide */
    Pool pool;
    uint64_t pool_limit;
};

/* The facts of a column in an operator's output. */
ColumnFacts prepared_column(const PreparedQuery *prepared, size_t number, Column column);
