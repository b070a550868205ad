/* A query with its tables on the nodes, whether it is built in or came from SQL. Only its source
 * knows what its words stand for, so it also turns them back into values. */
#pragma once

#include "datasets/databases/stored_column.h"
#include "datasets/duckdb/duck.h"
#include "datasets/read/text/records.h"
#include "kernels/base/region.h"
#include "mpi/query/base_table.h"
#include "mpi/query/column_hash.h"
#include "mpi/query/run.h"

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

/* A fragment's result on the coordinator, in no order: row by row, a word for each output. */
typedef struct {
    const Word *words;
    const Word *nodes; /* where each row was made */
    uint64_t count;
    const RowLayout *layout;
} ResultRows;

/* What a column is in the query's text. */
typedef struct {
    const char *name; /* in its table; NULL for an expression or a result */
    bool is_number;
} ColumnOrigin;

/* How the rows of a scan are made outside the timer. */
typedef struct {
    const char *steps; /* such as "filter, window"; NULL if there are none */
    Counts fragments;  /* whose results they read */
} UntimedSteps;

/* A part of a query that the ranks run without a break. */
typedef struct {
    Query *query;
    BaseTable tables[MAX_OPERATORS]; /* by the number of their scan */
    QueryPlacing placing;
    PreparedQuery *prepared; /* NULL until the fragment is first run */
    /* Some of its rows start where an earlier fragment left them, so it is loaded for each
     * strategy, once that fragment has run. */
    bool reads_fragments;

    /* On the first rank. */
    void *context; /* for the source */
    UntimedSteps untimed[MAX_OPERATORS];
    uint64_t filtered_scans; /* a bit for each that holds only some of its table's rows */
    /* A bit for each that is all the plan's use of one mention of a table, and has its alias. Only
     * then does a change to that mention affect this scan alone. */
    uint64_t named_scans;
} Fragment;

/* `load` is collective, `close` is called on every rank, and the others on the first alone. Only
 * those two get the query's context, and the others a fragment's. */
typedef struct {
    /* The value as the user would write it, for a plan; the word is not NULL. The caller frees it.
     */
    char *(*describe)(void *context, Column column, Word word);
    ColumnOrigin (*origin)(void *context, Column column);

    /* For the last fragment. Does what is left to the coordinator, and writes the rows that then
     * remain to `writer`, unless that is NULL. It may replace `answer`, which is the fragment's. */
    Status (*finish)(void *context, ResultRows rows, ResultWriter *writer, QueryAnswer *answer,
                     Error *error);
    void (*close)(void *context);

    /* For a query of several fragments: takes the result of any but the last, and fills an empty
     * one that reads such results. */
    Status (*take)(void *context, ResultRows rows, Error *error);
    Status (*load)(void *context, size_t fragment, Error *error);
} QuerySource;

typedef struct {
    Fragment *fragments; /* each comes after those that it reads */
    size_t fragment_count;
    uint64_t input_rows; /* that the scans take from stored tables */

    const QuerySource *source;
    void *context;
    /* `finish` may drop rows or fail, so it is needed even if nobody wants them written. The same
     * on every rank. */
    bool must_finish;

    /* On the first rank. */
    char *untimed;           /* optional: a sentence on what ran outside the timer */
    const char *final_steps; /* optional: those that make the result from the fragments' rows */
    const char *sql;
} LoadedQuery;

static inline Fragment *loaded_query_last(const LoadedQuery *loaded) {
    return &loaded->fragments[loaded->fragment_count - 1];
}

/* For people, operators are numbered from 1 through all the fragments, without the scans. */
size_t loaded_query_shown_number(const LoadedQuery *loaded, const Fragment *fragment,
                                 size_t number);

/* Frees its query, its tables and their placing. */
void fragment_unload(Fragment *fragment);

/* Takes one that is zeroed or half made, too. */
void loaded_query_free(LoadedQuery *loaded);
