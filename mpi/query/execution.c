#include "mpi/query/execution.h"

#include "kernels/base/memory.h"
#include "kernels/base/messages.h"
#include "kernels/base/numbers.h"

#include <omp.h>
#include <stdlib.h>

/* About what an operator takes on a thread however few its rows are, besides its vectors. */
enum { OPERATOR_STATE_BYTES = 48 * KIB };

static const double SECONDS_BETWEEN_PROGRESS = 2;

QueryExecution execution_open(PreparedQuery *prepared, const JoinSpec *spec,
                              const QueryHooks *hooks) {
    pool_empty(&prepared->pool);
    QueryExecution run = {prepared,
                          prepared->cluster,
                          prepared->query,
                          hooks,
                          *spec,
                          prepared->nodes,
                          prepared->cluster->size == 1 ? prepared->nodes : 1,
                          prepared->salt,
                          .pool = &prepared->pool,
                          .small_things = slabs_open(&prepared->pool, 1),
                          .limit = spec->memory_limit,
                          .meter = meter_start(hooks->hook, hooks->hook_context),
                          .charged = query_root(prepared->query),
                          .since = omp_get_wtime()};
    run.lasting_bytes = query_shown_number(run.query, query_root(run.query)) *
                        OPERATOR_STATE_BYTES * execution_threads(&run);
    run.progress_due = run.since + SECONDS_BETWEEN_PROGRESS;
    run.spec.memory_limit /= LIMIT_PER_OPERATOR;
    run.workers = execution_take(&run, execution_threads(&run) * sizeof *run.workers);
    run.morsel_shares = execution_take(&run, execution_threads(&run) * sizeof(MorselShare));
    return run;
}

void execution_close(QueryExecution *run) {
    for (size_t i = 0; i < run->overflow.count; i++) {
        free(run->overflow.items[i]);
    }
    for (size_t number = 0; number < run->query->operator_count; number++) {
        plan_free(&run->plans[number][0]);
        plan_free(&run->plans[number][1]);
    }
    free(run->overflow.items);
    free(run->held_bytes);
}

void *execution_take(QueryExecution *run, size_t bytes) {
    void *block = slabs_take(&run->small_things, round_up(max_u64(bytes, 1), 64));
    if (!block) {
        block = memory_aligned(bytes);
        LIST_ADD(&run->overflow, block);
    }
    return memset(block, 0, bytes);
}

void *execution_borrow(QueryExecution *run, size_t bytes) {
    void *block = pool_take(run->pool, bytes);
    return block ? block : memory_aligned(max_u64(bytes, 1));
}

void execution_return(QueryExecution *run, void *block, size_t bytes) {
    const Arena *range = &run->pool->range;
    if ((uintptr_t)block - (uintptr_t)range->base < range->capacity) {
        pool_give(run->pool, block, bytes);
    } else {
        free(block);
    }
}

bool execution_can_continue(QueryExecution *run) {
    if (run->has_failed) {
        return false;
    }
    const Pool *pool = run->pool;
    if (pool->refused) {
        /* Slabs grow with the limit, and so does the space that is unused at their ends. */
        run->faults.needed_bytes =
            max_u64(pool->reach + pool->refused, pool->range.capacity) / 8 * 9;
    }
    meter_enter_all(&run->meter, PHASE_WAIT);
    cluster_max(run->cluster, (uint64_t *)&run->faults, sizeof(QueryFaults) / sizeof(uint64_t));
    const QueryFaults *all = &run->faults;
    run->has_failed = all->needed_bytes || all->has_too_many_passes || all->lost_array ||
                      all->keys_collide || all->words_overflow || all->overflowing_sum ||
                      run->error->status != STATUS_OK;
    return !run->has_failed;
}

size_t execution_charge(QueryExecution *run, size_t number) {
    if (omp_get_thread_num() > 0) {
        return number;
    }
    size_t before = run->charged;
    double now = omp_get_wtime();
    query_work(run->result, before, run->node)->seconds += now - run->since;
    run->charged = number;
    run->since = now;
    return before;
}

static void note_peak(const QueryExecution *run, uint32_t node, uint64_t bytes) {
    Work *work = &query_work(run->result, run->charged, node)->work;
    work->peak_bytes = max_u64(work->peak_bytes, bytes);
}

void execution_note_memory(QueryExecution *run) {
    if (!run->predicts) {
        note_peak(run, 0, run->pool->peak);
        run->pool->peak = run->pool->used;
    }
}

void execution_note_transient(QueryExecution *run, size_t bytes) {
    pool_give(run->pool, pool_take(run->pool, bytes), bytes);
    for (uint32_t node = 0; node < run->node_count; node++) {
        execution_predict_memory(run, node, bytes);
    }
}

void execution_predict_held(const QueryExecution *run, uint32_t node, int64_t bytes) {
    if (run->predicts) {
        run->held_bytes[node] += (uint64_t)bytes;
        if (bytes > 0) {
            execution_predict_memory(run, node, 0);
        }
    }
}

void execution_predict_memory(const QueryExecution *run, uint32_t node, uint64_t bytes) {
    if (run->predicts) {
        note_peak(run, node, bytes + run->held_bytes[node] + run->lasting_bytes);
    }
}

void execution_show_progress(QueryExecution *run, const char *source, double share) {
    if (run->since > run->progress_due) {
        run->progress_due = run->since + SECONDS_BETWEEN_PROGRESS;
        share = (run->node + share) / run->node_count;
        progress("operator %zu of %zu: %.0f%% of %s", query_shown_number(run->query, run->charged),
                 query_shown_number(run->query, query_root(run->query)), 100 * share, source);
    }
}
