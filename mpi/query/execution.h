/* What the operators of one run share: its memory, its clock and its record. For this folder alone.
 */
#pragma once

#include "mpi/query/prepared.h"

/* A quarter of the limit is the depot, for the join or the exchange that is running, which cuts its
 * work to fit. The rest is the pool, for rows between operators and for groups, which cannot. */
enum { LIMIT_PER_ARENA = 4 };

/* What a rank may find that ends or repeats the run. */
typedef struct {
    uint64_t needed_bytes;
    uint64_t keys_collide;    /* two keys of several columns have one hash */
    uint64_t words_overflow;  /* a sum needs more than the word that it was given */
    uint64_t overflowing_sum; /* the column of one that is not wide_fits */
} QueryFaults;

typedef struct ValueSample ValueSample;

struct QueryExecution {
    PreparedQuery *prepared;
    const Cluster *cluster;
    const Query *query;
    const QueryHooks *hooks;
    JoinSpec spec; /* with the depot's limit */
    uint32_t nodes, node_count;
    uint64_t salt;
    bool predicts, sums_are_wide;

    Pool *pool;
    Slabs small_things;
    void **overflow; /* those that the pool refused */
    size_t overflow_count, overflow_capacity;
    uint64_t working_bytes; /* outside the pool and the depot */
    uint64_t *held_bytes;   /* in a prediction: per node, those of its relations */

    QueryFaults faults; /* any thread may set them */
    bool has_failed;    /* all ranks know it */
    Error *error;

    QueryRun *result;
    Meter meter;
    uint32_t node;  /* that rows are being made for, among the rank's */
    size_t charged; /* the operator whose time runs */
    double since;
    Plan plans[MAX_OPERATORS][2]; /* kept to the end; an aggregate may exchange twice */
    ValueSample *samples[MAX_OPERATORS][SIDES];
};

/* Without a `result`, nothing is recorded. */
QueryExecution execution_open(PreparedQuery *prepared, const JoinSpec *spec,
                              const QueryHooks *hooks, Pool *pool);
void execution_close(QueryExecution *run);

/* A little zeroed memory, on a cache line, that lasts as long as the pool's blocks. It is never
 * NULL, but may make the run fail. For the main thread. */
void *execution_take(QueryExecution *run, size_t bytes);

/* Notes that the query takes at least this much in its depot. */
void execution_need_arena(QueryExecution *run, uint64_t bytes);

/* Tells all ranks of each other's troubles, and returns whether to go on. Collective. */
bool execution_can_continue(QueryExecution *run);

/* Charges the time from now on to another operator, and returns the one before. Only the first
 * thread's calls count. */
size_t execution_charge(QueryExecution *run, size_t number);

/* Gives the charged operator the most memory that has been held since the last call. */
void execution_note_memory(QueryExecution *run);

/* In a prediction, notes what a node takes beside the relations that it holds. */
void execution_predict_memory(const QueryExecution *run, uint32_t node, uint64_t pool_bytes,
                              uint64_t arena_bytes);

/* Notes that a node's depot must have this size, which it lacks. A run then fails, and a prediction
 * goes on. */
void execution_exceed_arena(QueryExecution *run, uint64_t bytes);

static inline bool execution_is_last(const QueryExecution *run, uint32_t node) {
    return node + 1 == run->node_count;
}

static inline void query_fault_set(uint64_t *trouble, uint64_t value) {
    __atomic_store_n(trouble, value, __ATOMIC_RELAXED);
}
