#include "mpi/exec/join.h"

#include "kernels/base/numbers.h"
#include "kernels/join/sink.h"
#include "mpi/plan/strategy.h"

#include <omp.h>

static Sink open_sink(const Plan *plan, const Budget *budget, PairConsumer writer) {
    size_t widths[SIDES] = {table_facts_width(&plan->inputs[LEFT].table),
                            table_facts_width(&plan->inputs[RIGHT].table)};
    Sink sink = sink_open(budget->partitioners[LEFT].threads, widths, writer);
    sink.are_cached = budget_caches_tuples(budget);
    return sink;
}

JoinRun join_run(const Cluster *cluster, const Table tables[SIDES], const JoinSpec *spec,
                 PageArena *memory, const JoinHooks *hooks, Error *error) {
    Meter meter = meter_start(hooks->hook, hooks->hook_context);
    cluster_barrier(cluster);
    double start = omp_get_wtime();
    uint64_t wire_before = cluster_wire_bytes(cluster);

    Plan plan = strategy_plan(cluster, tables, spec, &meter);
    Budget budget = {0};
    if (strategy_check(cluster, &plan, spec->strategy, error) == STATUS_OK) {
        budget = budget_of(spec, &plan);
    }
    if (!budget.fits) {
        meter_enter_all(&meter, PHASE_NONE);
        plan_free(&plan);
        error_set(error, STATUS_WRONG, "%s made another plan than before, and it does not fit",
                  spec->strategy->name);
        return (JoinRun){0};
    }
    page_arena_reserve(memory, budget.arena_bytes);
    memory->arena.peak = 0;
    Sink sink = open_sink(&plan, &budget, hooks->writer);
    JoinRun run = {.work = hash_join_run(&(HashJoin){cluster, tables, &plan, &budget, spec->seed,
                                                     memory, &meter, sink_consumer(&sink)})};
    run.answer = sink_close(&sink);
    run.work.output_rows = run.answer.rows;
    meter_enter_all(&meter, PHASE_WAIT);
    cluster_sum(cluster, (uint64_t *)&run.answer, sizeof run.answer / sizeof(uint64_t));
    meter_enter_all(&meter, PHASE_NONE);

    run.wire_bytes = cluster_wire_bytes(cluster) - wire_before;
    run.seconds = cluster_slowest(cluster, omp_get_wtime() - start);
    memcpy(run.phase_seconds, meter.seconds, sizeof meter.seconds);
    run.work.peak_bytes = memory->arena.peak + budget.plan_bytes;
    plan_free(&plan);
    return run;
}
