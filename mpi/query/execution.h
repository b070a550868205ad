/* What the operators of one run share: its memory, its clock and its record. For this folder alone.
 */
#pragma once

#include "kernels/base/list.h"
#include "kernels/base/morsels.h"
#include "mpi/query/prepared.h"
#include "mpi/query/run.h"
#include "mpi/query/stream.h"

/* The limit is one pool for the whole query. An operator sizes its sample, its filter and its
 * exchange's buffers as a join of two tables would within this part of it. */
enum { LIMIT_PER_OPERATOR = 4 };

/* Conditions on one rank that end or restart the run. */
typedef struct {
    uint64_t needed_bytes;
    uint64_t keys_collide;    /* two keys of several columns have one hash */
    uint64_t words_overflow;  /* a sum needs more than the word that it was given */
    uint64_t overflowing_sum; /* the column of a sum that fails wide_fits */
    uint64_t has_too_many_passes;
    uint64_t
        lost_array; /* the number, from 1, of a join that needed an array, and met a repeated key */
} QueryFaults;

/* One thread's place in the pipeline that is running. */
typedef struct {
    _Alignas(64) Morsel morsel;
    bool is_paused;
} PipelineWorker;

typedef struct ValueSample ValueSample;

struct QueryExecution {
    PreparedQuery *prepared;
    const Cluster *cluster;
    const Query *query;
    const QueryHooks *hooks;
    JoinSpec spec; /* with an operator's part of the limit */
    uint32_t nodes, node_count;
    uint64_t salt;
    bool predicts, sums_are_wide;
    uint64_t hashed_joins; /* a bit for each join that is not to try an array */

    Pool *pool;
    Slabs small_things;
    LIST(void *) overflow; /* blocks from the heap, where the pool refused */
    uint64_t limit;
    uint64_t planned_bytes; /* what an average node holds, by figures that all ranks share */
    uint64_t *held_bytes;   /* in a prediction: what each node holds */
    uint64_t lasting_bytes; /* and what every node does, whatever its rows */
    PipelineWorker *workers;
    MorselShare *morsel_shares;

    QueryFaults faults; /* any thread may set them */
    bool has_failed;    /* all ranks know it */
    Error *error;

    QueryRun *result;
    Meter meter;
    uint32_t node;  /* the node, among this rank's, whose rows are being produced */
    size_t charged; /* the operator that time is being charged to */
    double since, progress_due;
    Plan plans[MAX_OPERATORS][2]; /* kept to the end; an aggregate may exchange twice */
    Budget budgets[MAX_OPERATORS];
    ValueSample *samples[MAX_OPERATORS][SIDES];
};

QueryExecution execution_open(PreparedQuery *prepared, const JoinSpec *spec,
                              const QueryHooks *hooks);
void execution_close(QueryExecution *run);

/* A little zeroed memory, on a cache line, that lasts as long as the pool's blocks. It is never
 * NULL, but may make the run fail. For the main thread. */
void *execution_take(QueryExecution *run, size_t bytes);

/* The same for a block that is not zeroed, and is given back. */
void *execution_borrow(QueryExecution *run, size_t bytes);
void execution_return(QueryExecution *run, void *block, size_t bytes);

/* Combines all ranks' faults, and returns whether the run can continue. Collective. */
bool execution_can_continue(QueryExecution *run);

/* Charges the time from now on to another operator, and returns the one before. Only the first
 * thread's calls count. */
size_t execution_charge(QueryExecution *run, size_t number);

/* Gives the charged operator the most memory that has been held since the last call. */
void execution_note_memory(QueryExecution *run);

/* Counts memory that each node has just taken from the heap for a moment. */
void execution_note_transient(QueryExecution *run, size_t bytes);

/* In a prediction one pool serves all nodes, so each node's memory is counted apart. The first
 * changes what a node holds, and the second notes what it takes for a moment besides. */
void execution_predict_held(const QueryExecution *run, uint32_t node, int64_t bytes);
void execution_predict_memory(const QueryExecution *run, uint32_t node, uint64_t bytes);

/* Says how far a scan has got, once the run has lasted a while. For the main thread. */
void execution_show_progress(QueryExecution *run, const char *source, double share);

static inline size_t execution_threads(const QueryExecution *run) {
    return (size_t)run->spec.machine.threads;
}

/* What the limit leaves an average node, beside the operators that are planned so far. */
static inline uint64_t execution_room(const QueryExecution *run) {
    return run->limit > run->planned_bytes ? run->limit - run->planned_bytes : 0;
}

static inline void query_fault_set(uint64_t *fault, uint64_t value) {
    __atomic_store_n(fault, value, __ATOMIC_RELAXED);
}
