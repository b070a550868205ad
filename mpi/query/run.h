/* One timed run of a query, from its first scan to the checksum of its result; or the same steps in
 * one process that stands in for all nodes, which is a prediction. */
#pragma once

#include "mpi/plan/cost/forecast.h"
#include "mpi/plan/cost/step_counts.h"
#include "mpi/query/answer.h"
#include "mpi/query/base_table.h"
#include "mpi/query/layout.h"

/* What one node did for one operator. A join's rows are as in any Work. An aggregate's left rows
 * are its input, and its right rows the partial results that it merged after an exchange.
 * The scanned rows are those that either operator has before its first exchange. */
typedef struct {
    Work work; /* `peak_bytes` with all that the query held */
    double seconds;
    double steps[STEPS]; /* counts for storing rows and merging groups */
} OperatorWork;

/* The values of an operator's keys, or of its groups. */
typedef struct {
    Word words[MAX_GROUP_COLUMNS];
    double rows[SIDES]; /* as estimated from a sample */
    bool is_split;      /* the plan treats it as hot */
} HeavyValue;

enum { MOST_HEAVY_VALUES = 10 };

/* How an operator ran. The same on every rank. */
typedef struct {
    /* The base of an even share: its input rows, without those that copying or splitting adds. */
    uint64_t input_rows;
    size_t hot_key_count;
    uint64_t pushes; /* how often it made its rows: more than once below a join in passes */
    bool uses_array; /* a join's table is one, on every node */
    /* An aggregate's: whether rows left their node, and whether any were merged there first. */
    bool exchanges, merges_first;
    Forecast forecast; /* if the run was given speeds */

    /* Only if the run was asked to find them. Costliest first; a word for each of `key_columns`. */
    Columns key_columns;
    HeavyValue heavy_values[MOST_HEAVY_VALUES];
    size_t heavy_count;
} OperatorFacts;

/* Free it with query_run_free. Operators have the numbers that they have in the query, and a scan's
 * entries are zero. */
typedef struct {
    /* STATUS_OK; STATUS_NO_MEMORY; or STATUS_BAD_INPUT or STATUS_WRONG, with the run's error set.
     */
    Status status;
    uint64_t needed_bytes; /* if it did not fit: the limit that it takes to get further */
    /* Whether a predicted query would not fit the spec's limit. Its figures are then for a limit
     * that would do. */
    bool exceeds_limit;
    uint64_t needed_limit;
    QueryAnswer answer;
    double seconds; /* from a barrier until the slowest rank ends */
    uint64_t wire_bytes;
    double phase_seconds[PHASES];

    /* If asked for, this rank's share of the result: row by row, a word for each output. */
    Word *rows;
    Word *row_nodes; /* the node that made each */
    uint64_t row_count;
    RowLayout layout; /* of the result */

    OperatorFacts *facts; /* per operator */
    uint32_t node_count;  /* that this rank stands for: one, or all in a prediction */
    OperatorWork *works;  /* operator by operator, for each of those */
} QueryRun;

void query_run_drop_rows(QueryRun *run);
void query_run_free(QueryRun *run);

static inline OperatorWork *query_work(const QueryRun *run, size_t number, uint32_t node) {
    return &run->works[number * run->node_count + node];
}

/* Optional ways to watch a run. Any of them makes its time meaningless. */
typedef struct {
    PhaseHook *hook;
    void *hook_context;
    bool finds_heavy_values;
    const Speeds *speeds;    /* to price each operator with */
    StepCounts *step_counts; /* receives this rank's counts, per operator */

    /* Shown the plan of each join, perhaps more than once. */
    void (*show_plan)(void *context, size_t number, const JoinSpec *spec, const Plan *plan,
                      const Budget *budget);
    void *plan_context;

    bool keeps_rows; /* outside the limit */
} QueryHooks;

/* A query that is ready to run any number of times. It keeps its pages from one run to the next. */
typedef struct PreparedQuery PreparedQuery;

/* Finds the columns that each operator needs, and what a database's catalogue would know of them:
 * their ranges, and whether they have NULLs. The query and the tables, which are by the number of
 * their scan, must last. Collective. */
PreparedQuery *query_prepare(const Cluster *cluster, const Query *query, const BaseTable *tables);
void query_release(PreparedQuery *prepared);

/* The bytes of one of the operator's output rows when it is sent. */
size_t query_row_bytes(const PreparedQuery *prepared, size_t number);

/* Gives back the pages that runs have touched, so that the next is a cold one. */
void query_drop_pages(PreparedQuery *prepared);

/* Takes over another query's pages, so that queries which run in turn share one limit. */
void query_take_pages(PreparedQuery *prepared, PreparedQuery *from);

/* A limit that is almost sure to suffice, given each operator's output rows. */
uint64_t query_sufficient_limit(const PreparedQuery *prepared, const uint64_t *operator_rows,
                                int threads);

/* `spec` is for every operator, but for its type, and its limit is for the whole query. Collective.
 */
QueryRun query_run(PreparedQuery *prepared, const JoinSpec *spec, const QueryHooks *hooks,
                   Error *error);

/* For tables that hold the shards of all nodes. Rows and bytes equal those of a real run, and the
 * memory is an estimate. It holds all nodes' tables, and the rows that an exchange moves, in at
 * most `own_bytes`; if that is too little, the status is STATUS_NO_MEMORY. */
QueryRun query_predict(PreparedQuery *prepared, const JoinSpec *spec, uint64_t own_bytes,
                       const QueryHooks *hooks, Error *error);
