#include "mpi/query/execution.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <omp.h>
#include <stdlib.h>

QueryExecution execution_open(PreparedQuery *prepared, const JoinSpec *spec,
                              const QueryHooks *hooks, Pool *pool) {
    QueryExecution run = {prepared,
                          prepared->cluster,
                          prepared->query,
                          hooks,
                          *spec,
                          prepared->nodes,
                          prepared->cluster->size == 1 ? prepared->nodes : 1,
                          prepared->salt,
                          .pool = pool,
                          .small_things = slabs_open(pool, 1),
                          .meter = meter_start(hooks->hook, hooks->hook_context),
                          .charged = query_root(prepared->query),
                          .since = omp_get_wtime()};
    run.spec.is_in_query = true;
    run.spec.memory_limit /= LIMIT_PER_ARENA;
    pool_empty(pool);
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

void execution_need_arena(QueryExecution *run, uint64_t bytes) {
    run->faults.needed_bytes = max_u64(run->faults.needed_bytes, bytes * LIMIT_PER_ARENA);
}

bool execution_can_continue(QueryExecution *run) {
    if (run->has_failed) {
        return false;
    }
    const Pool *pool = run->pool;
    if (pool->refused) {
        /* Slabs grow with the limit, and so does the space that is unused at their ends. */
        uint64_t bytes = max_u64(pool->reach + pool->refused, pool->range.capacity) / 8 * 9;
        execution_need_arena(run, bytes / (LIMIT_PER_ARENA - 1));
    }
    meter_enter_all(&run->meter, PHASE_WAIT);
    cluster_max(run->cluster, (uint64_t *)&run->faults, sizeof(QueryFaults) / sizeof(uint64_t));
    const QueryFaults *all = &run->faults;
    run->has_failed = all->needed_bytes || all->keys_collide || all->words_overflow ||
                      all->overflowing_sum || run->error->status != STATUS_OK;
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
    if (run->result && !run->predicts) {
        Arena *arena = &run->prepared->pages.arena;
        note_peak(run, 0, run->pool->peak + arena->peak + run->working_bytes);
        run->pool->peak = run->pool->used;
        arena->peak = run->working_bytes = 0;
    }
}

static void predict_limit(const QueryExecution *run, uint64_t bytes) {
    run->result->needed_limit = max_u64(run->result->needed_limit, bytes);
}

void execution_predict_memory(const QueryExecution *run, uint32_t node, uint64_t pool_bytes,
                              uint64_t arena_bytes) {
    if (run->predicts) {
        uint64_t pooled = run->held_bytes[node] + pool_bytes;
        note_peak(run, node, pooled + arena_bytes);
        /* A real pool needs about 50% more, for fragmentation and the unused ends of slabs. */
        predict_limit(run, (pooled + pooled / 2) / (LIMIT_PER_ARENA - 1) * LIMIT_PER_ARENA);
    }
}

void execution_exceed_arena(QueryExecution *run, uint64_t bytes) {
    if (run->predicts) {
        predict_limit(run, bytes * LIMIT_PER_ARENA);
    } else {
        execution_need_arena(run, bytes);
    }
}
