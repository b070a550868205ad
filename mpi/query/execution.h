/* What the operators of one run share: its memory, its clock and its record. For this folder alone.
 */
#pragma once

#include "kernels/base/list.h"
#include "mpi/query/prepared.h"

/* A quarter of the limit is the page arena, for the join or exchange that is running, which can
 * split its work to fit. The rest is the pool, for intermediate results and groups, which cannot
 * be split. */
enum { LIMIT_PER_ARENA = 4 };

/* Conditions on one rank that end or restart the run. */
typedef struct {
    uint64_t needed_bytes;
    uint64_t keys_collide;    /* two keys of several columns have one hash */
    uint64_t words_overflow;  /* a sum needs more than the word that it was given */
    uint64_t overflowing_sum; /* the column of a sum that fails wide_fits */
} QueryFaults;

typedef struct ValueSample ValueSample;

struct QueryExecution {
    PreparedQuery *prepared;
    const Cluster *cluster;
    const Query *query;
    const QueryHooks *hooks;
    JoinSpec spec; /* with the page arena's limit */
    uint32_t nodes, node_count;
    uint64_t salt;
    bool predicts, sums_are_wide;

    Pool *pool;
    Slabs small_things;
    LIST(void *) overflow;  /* blocks from the heap, where the pool refused */
    uint64_t working_bytes; /* outside the pool and the page arena */
    uint64_t *held_bytes;   /* in a prediction: per node, those of its relations */

    QueryFaults faults; /* any thread may set them */
    bool has_failed;    /* all ranks know it */
    Error *error;

    QueryRun *result;
    Meter meter;
    uint32_t node;  /* the node, among this rank's, whose rows are being produced */
    size_t charged; /* the operator that time is being charged to */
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

/* Records that the query needs at least this many bytes in its page arena. */
void execution_need_arena(QueryExecution *run, uint64_t bytes);

/* Combines all ranks' faults, and returns whether the run can continue. Collective. */
bool execution_can_continue(QueryExecution *run);

/* Charges the time from now on to another operator, and returns the one before. Only the first
 * thread's calls count. */
size_t execution_charge(QueryExecution *run, size_t number);

/* Gives the charged operator the most memory that has been held since the last call. */
void execution_note_memory(QueryExecution *run);

/* In a prediction, notes what a node takes beside the relations that it holds. */
void execution_predict_memory(const QueryExecution *run, uint32_t node, uint64_t pool_bytes,
                              uint64_t arena_bytes);

/* Records that a node needs a page arena of this size, which exceeds its limit. A run then
 * fails, and a prediction continues. */
void execution_exceed_arena(QueryExecution *run, uint64_t bytes);

static inline bool execution_is_last(const QueryExecution *run, uint32_t node) {
    return node + 1 == run->node_count;
}

static inline void query_fault_set(uint64_t *fault, uint64_t value) {
    __atomic_store_n(fault, value, __ATOMIC_RELAXED);
}
