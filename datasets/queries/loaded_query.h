/* A query with its tables on the nodes, whether it is built in or came from SQL. Only its source
 * knows what its words stand for, so it also turns them back into values. */
#pragma once

#include "datasets/queries/placing.h"
#include "datasets/queries/result_writer.h"
#include "mpi/query/base_table.h"

/* The root's rows on the coordinator, in no order: row by row, a word for each of the outputs. */
typedef struct {
    const Word *words;
    uint64_t count;
} ResultRows;

/* What a column is in the query's text. */
typedef struct {
    const char *name; /* in its table; NULL for an expression or a result */
    bool is_number;
} ColumnOrigin;

/* All but `close` are called on the first rank alone. */
typedef struct {
    /* The value as the user would write it, for a plan; the word is not NULL. The caller frees it.
     */
    char *(*describe)(void *context, Column column, Word word);

    /* Does what is left to the coordinator, counts the rows that then remain, and writes them to
     * `writer`, unless that is NULL. */
    Status (*finish)(void *context, ResultRows rows, ResultWriter *writer, uint64_t *output_rows,
                     Error *error);

    void (*close)(void *context);

    ColumnOrigin (*origin)(void *context, Column column);
} QuerySource;

typedef struct {
    char *name; /* in the names of benchmarks; the same on every rank */
    Query *query;
    BaseTable tables[MAX_OPERATORS]; /* by the number of their scan */
    QueryPlacing placing;

    const QuerySource *source;
    void *context;
    /* `finish` may drop rows or fail, so it is needed even if nobody wants them written. The same
     * on every rank. */
    bool must_finish;
    char *untimed; /* optional, on the first rank: a sentence on what ran outside the timer */

    /* On the first rank, for advice. */
    const char *sql;
    uint64_t filtered_scans; /* a bit for each that holds only some of its table's rows */
} LoadedQuery;

/* Takes one that is zeroed or half made, too. */
void loaded_query_free(LoadedQuery *loaded);
