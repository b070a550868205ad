/* A run goes: statistics, plan, filter; then for each memory pass the NULL keys, the exchange of
 * both sides and the local join; and last the copied rows that had to wait for every rank's
 * verdict. Whether a collective step happens depends on the plan alone, which all ranks share.
 *
 * All memory comes from one arena. The filter, the notes and the scratch space last for the run;
 * rows and hash tables last for a pass. */
#include "mpi/exec/join.h"

#include "kernels/base/numbers.h"
#include "mpi/exec/settle.h"
#include "mpi/plan/strategy.h"

#include <omp.h>
#include <string.h>

typedef struct {
    const Table *tables;
    const JoinSpec *spec;
    const Plan *plan;
    uint32_t passes, partitions;
    Bloom filter;
    Settlement settlement;
    Exchange exchange;
    NodeLoad load;
} Execution;

void join_memory_open(JoinMemory *memory, const Sizing *sizing) {
    depot_open(&memory->depot, sizing->reserved_bytes);
    memory->passes = sizing->passes;
}

void join_memory_close(JoinMemory *memory) {
    depot_close(&memory->depot);
}

static void emit_nulls(Execution *run, Side side, uint32_t pass) {
    const Table *table = &run->tables[side];
    Exchange *exchange = &run->exchange;
    Route route =
        route_for_pass(route_nulls(run->plan, side, table->first_node), pass, run->passes);
    if (!run->settlement.semantics.keeps_nulls[side] || pass >= route.passes) {
        return;
    }
    size_t mark = exchange->depot->arena.used;
    const Partition *rows = exchange_rows(exchange, &table->shards[0].nulls, &route, 1);
    meter_enter_all(exchange->meter, PHASE_SETTLE);
    run->load.rows[side] += settle_nulls(table, side, rows, exchange->sinks);
    arena_rewind(&exchange->depot->arena, mark);
}

static const Partition *exchange_side(Execution *run, Side side, uint32_t pass) {
    const Table *table = &run->tables[side];
    Route route = route_for_pass(
        route_keyed(run->plan, side, table->first_node, &run->filter, run->spec->seed), pass,
        run->passes);
    route.hot_seen = settle_hot_notes(&run->settlement, side);
    bool emits_stopped = run->settlement.semantics.lone_rows[side] == REPORT_UNMATCHED;
    run->exchange.report_stopped = emits_stopped ? settle_reported : NULL;
    const Partition *partitions =
        exchange_rows(&run->exchange, &table->shards[0].keyed, &route, run->partitions);
    for (uint32_t index = 0; index < run->partitions; index++) {
        run->load.rows[side] += partitions[index].rows;
    }
    return partitions;
}

static void run_pass(Execution *run, uint32_t pass) {
    Arena *arena = &run->exchange.depot->arena;
    size_t mark = arena->used;
    LocalJoin local = {.partition_count = run->partitions,
                       .threads = run->spec->machine.threads,
                       .build_side = plan_build_side(run->plan),
                       .emits_pairs = run->settlement.semantics.emits_pairs,
                       .report = settle_reported,
                       .context = &run->settlement,
                       .sinks = run->exchange.sinks,
                       .meter = run->exchange.meter};
    emit_nulls(run, LEFT, pass);
    emit_nulls(run, RIGHT, pass);
    for (Side side = LEFT; side < SIDES; side++) {
        local.partitions[side] = exchange_side(run, side, pass);
        local.reports[side] = settle_wanted_report(&run->settlement, side);
    }
    local_join_run(&local, arena_take(arena, local_join_bytes(&local), 1));
    arena_rewind(arena, mark);
}

static void build_filter(Execution *run) {
    Exchange *exchange = &run->exchange;
    uint32_t words = run->plan->filter_words;
    meter_enter_all(exchange->meter, PHASE_FILTER);
    run->filter =
        route_build_filter(run->plan, run->tables,
                           arena_take_zeroed(&exchange->depot->arena, words, sizeof(uint64_t)));
    cluster_or(exchange->cluster, run->filter.words, words);
}

static void execute(Execution *run, const Semantics *semantics) {
    Exchange *exchange = &run->exchange;
    Arena *arena = &exchange->depot->arena;
    Footprint footprint = sizing_footprint(run->spec, run->plan, run->passes);
    Arena scratch = {.capacity = footprint.scratch_bytes};
    scratch.base = arena_take(arena, scratch.capacity, 1);
    run->partitions = footprint.partitions;
    exchange->depot->slab_packets = footprint.slab_packets;
    run->settlement = settle_open(run->plan, semantics, arena);
    exchange->scratch = &scratch;
    exchange->context = &run->settlement;
    if (run->plan->filter_words) {
        build_filter(run);
    }
    for (uint32_t pass = 0; pass < run->passes; pass++) {
        run_pass(run, pass);
    }
    settle_copies(exchange->cluster, &run->settlement, run->tables, exchange->sinks,
                  exchange->meter);
    run->load.bytes_sent = exchange->bytes_sent + settle_merge_traffic(run->plan, semantics);
    exchange->scratch = NULL;
}

static Sink *open_sinks(Arena *arena, int threads, const JoinTaps *taps) {
    Sink *sinks = arena_take(arena, (size_t)threads, sizeof *sinks);
    for (int thread = 0; thread < threads; thread++) {
        sinks[thread].pending = 0;
        sinks[thread].answer = (Answer){0};
        sinks[thread].write = taps->write;
        sinks[thread].context = taps->write_context;
    }
    return sinks;
}

static Answer close_sinks(Sink *sinks, int threads) {
    Answer answer = {0};
    for (int thread = 0; thread < threads; thread++) {
        sink_flush(&sinks[thread]);
        answer.rows += sinks[thread].answer.rows;
        answer.checksum += sinks[thread].answer.checksum;
    }
    return answer;
}

JoinRun join_run(const Cluster *cluster, const Table tables[SIDES], const JoinSpec *spec,
                 JoinMemory *memory, const JoinTaps *taps) {
    Arena *arena = &memory->depot.arena;
    Meter meter = meter_start(taps->hook, taps->hook_context);
    cluster_barrier(cluster);
    double start = omp_get_wtime();

    Plan plan = strategy_plan(cluster, tables, spec, &meter);
    Semantics semantics = semantics_of(spec->type, plan.tables);
    Sink *sinks = open_sinks(arena, spec->machine.threads, taps);
    Execution run = {.tables = tables, .spec = spec, .plan = &plan, .passes = memory->passes};
    run.exchange = (Exchange){.cluster = cluster,
                              .machine = &spec->machine,
                              .schedule = spec->schedule,
                              .depot = &memory->depot,
                              .meter = &meter,
                              .sinks = sinks};
    if (!semantics_emit_nothing(&semantics)) {
        execute(&run, &semantics);
    }
    Answer own = close_sinks(sinks, spec->machine.threads);
    uint64_t totals[] = {own.rows, own.checksum};
    meter_enter_all(&meter, PHASE_WAIT);
    cluster_sum(cluster, totals, LENGTH(totals));
    meter_enter_all(&meter, PHASE_NONE);

    JoinRun result = {
        {totals[0], totals[1]}, cluster_slowest(cluster, omp_get_wtime() - start), run.load, {0}};
    memcpy(result.phase_seconds, meter.seconds, sizeof meter.seconds);
    arena_rewind(arena, 0);
    result.load.output_rows = own.rows;
    result.load.peak_bytes = depot_bytes(arena->peak) + plan_bytes(&plan);
    plan_free(&plan);
    return result;
}

double join_load_ratio(const NodeLoad *loads, uint32_t nodes, const Table tables[SIDES]) {
    double total = (double)tables[LEFT].total_rows + (double)tables[RIGHT].total_rows;
    uint64_t busiest = 0;
    for (uint32_t node = 0; node < nodes; node++) {
        const NodeLoad *load = &loads[node];
        total += (double)load->output_rows;
        busiest = max_u64(busiest, load->rows[LEFT] + load->rows[RIGHT] + load->output_rows);
    }
    return total > 0 ? (double)busiest * nodes / total : 1;
}
