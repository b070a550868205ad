/* A query with its tables on the nodes, whether it is built in or came from SQL. Only its source
 * knows what its words stand for, so it also turns them back into values. */
#pragma once

#include "datasets/databases/stored_column.h"
#include "datasets/duckdb/duck.h"
#include "datasets/read/text/records.h"
#include "kernels/base/region.h"
#include "mpi/query/base_table.h"
#include "mpi/query/column_hash.h"
#include "mpi/query/query.h"

#include <stdio.h>

/* placing.c: a database's placement of a query's rows: the hash with which each scan is stored, and
 * each join and aggregate exchanges. */

/* Writes a word as its value, in at most LONGEST_SPELLING bytes that need no quotes in CSV. */
typedef char *Spelling(char *out, Word word);
enum { LONGEST_SPELLING = 48 };

/* How a column's words become the values that the database hashes. */
typedef struct {
    StoredType type;
    int scale;          /* of a number */
    bool is_wide;       /* a number's high word follows it in every list of columns */
    const Datum *coded; /* if the words are places in a dictionary, from 1 */
    Spelling *spell;    /* if a function gives their text */
} WordForm;

/* Starts zeroed, which leaves every operator to our own hash. */
typedef struct {
    const ColumnHash *hashes[MAX_OPERATORS];
    NodeNote note; /* on the first rank */
    Strings node_names;
    Region memory;
} QueryPlacing;

/* Each array has a place for every column, of which a wide number uses its low one's. */

/* Takes the types of the scans' columns, and gives the other columns theirs. A guessed type gives
 * way to the one that it is joined to. */
Status query_settle_types(const Query *query, StoredColumn *columns, Error *error);

NodeNote query_node_note(const DatabaseChoice *choice, const Query *query,
                         const StoredColumn *columns, const WordForm *forms);

/* The columns whose forms will be asked for. */
Columns query_hashed_columns(const Query *query);

void query_placing_choose(QueryPlacing *placing, const DatabaseChoice *choice, const Query *query,
                          const WordForm *forms, uint32_t nodes);
void query_placing_free(QueryPlacing *placing);

/* result_writer.c: writes a query's result as CSV or as Parquet. Its source names the columns, and
 * then puts each value, row by row, as SQL would cast it to text. */

/* Set `error`, and either `csv` or `parquet_path`. The rest starts zeroed. */
typedef struct {
    Error *error;
    FILE *csv;
    const char *parquet_path;
    bool keeps_formulas; /* in CSV; otherwise a ' keeps a spreadsheet from running such a text */
    uint64_t guarded;    /* the texts that got one */

    Strings names, types;
    bool has_started;
    size_t column; /* of the next value */
    Duck *duck;
    DuckWriter *rows;
} ResultWriter;

/* `type` is DuckDB's name for it. */
void result_writer_add_column(ResultWriter *writer, const char *name, const char *type);

/* A text without data is NULL. */
void result_writer_put(ResultWriter *writer, Span text);

/* Completes the file, unless there has been an error, and frees the writer's memory. */
Status result_writer_close(ResultWriter *writer);

/* loaded_query.c: the query and its source. */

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
