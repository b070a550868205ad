/* Only the build side is materialised. A run first builds the Bloom filter and emits the NULL
 * keys. Then, in one pass for each slice of the hash range, it exchanges the build side into
 * partitions and streams the probe side past them. Last it emits the copied rows whose match
 * status depends on all ranks.
 *
 * A hash table that fits the cache, or one that wide rows probe, is probed as the rows are
 * scanned or arrive. Otherwise the probe side is partitioned like the build side, in chunks as
 * large as the budget allows.
 *
 * Passes are planned from estimates, so a hot key can still overflow the memory for the build
 * side. The pass is then joined in blocks, as a block nested loop, and the probe side streams
 * past each. No single block can tell that a probe row is unmatched. If the join type needs
 * that, the sides swap roles for a second sweep, which emits no pairs.
 *
 * Whether a collective step happens depends only on state that all ranks share. All memory comes
 * from the page arena, and each function frees what it took. */
#include "mpi/exec/hash_join.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "kernels/join/local_join.h"
#include "kernels/join/shared_table.h"
#include "mpi/exec/match_tracker.h"

#include <assert.h>

typedef struct {
    const HashJoin *join;
    Arena *arena;
    Bloom filter;
    MatchTracker trackers[SIDES];
    Work work;
    uint64_t lacking_bytes; /* for a plug-in's local join; the rank goes on, since its peers do */
    uint32_t pass;
    /* In this pass. A side may be routed several times, but its rows are counted, and its
     * filtered rows emitted, only once. */
    bool was_routed[SIDES];
    RowVolume volumes[SIDES];
} JoinState;

static Exchange *open_exchange(JoinState *run, Side side) {
    const HashJoin *join = run->join;
    const Table *table = &join->tables[side];
    Route route = route_keyed(join->plan, side, table->first_node, &run->filter, join->seed);
    route.pass = run->pass;
    route.passes = join->budget->passes;
    route.hot_seen = match_tracker_hot_bits(&run->trackers[other_side(side)]);
    RowConsumer stopped = run->was_routed[side] ? (RowConsumer){0}
                                                : match_tracker_filtered_rows(&run->trackers[side]);
    run->was_routed[side] = true;
    run->volumes[side] = (RowVolume){0};
    run->work.scanned_rows += table->shards[0].keyed.count;
    return exchange_open(join->cluster, run->arena, join->budget->keyed[side],
                         &table->shards[0].keyed, &route, stopped);
}

static bool receive(JoinState *run, Exchange *exchange, Side side, Receiver receiver,
                    RowVolume *volume) {
    bool finished = exchange_run(exchange, receiver, run->join->meter, volume, &run->work.traffic);
    run->volumes[side].rows += volume->rows;
    run->volumes[side].tuple_bytes += volume->tuple_bytes;
    return finished;
}

/* Some of one side's rows, in partitions. */
typedef struct {
    Side side;
    Partitioner partitioner;
    RowVolume volume;
    bool is_last;
} PartitionedRows;

static void partition_rows(JoinState *run, Exchange *exchange, uint64_t room, uint64_t row_bytes,
                           PartitionedRows *held) {
    const HashJoin *join = run->join;
    meter_enter_all(join->meter, PHASE_PARTITION);
    partitioner_open(&held->partitioner, join->pages, join->budget->partitioners[held->side]);
    Receiver receiver = {partitioner_consumer(&held->partitioner),
                         partitioner_copying_consumer(&held->partitioner),
                         PHASE_PARTITION,
                         room,
                         row_bytes,
                         &held->partitioner};
    held->is_last = receive(run, exchange, held->side, receiver, &held->volume);
    partitioner_close(&held->partitioner, held->volume);
}

typedef struct {
    HashTable table;
    const JoinOutput *output;
    Side side;
} Prober;

static void probe_rows(void *context, Batch batch) {
    const Prober *prober = context;
    probe_batch(&prober->table, prober->output, prober->side, batch);
}

static void probe_as_they_come(JoinState *run, const PartitionedRows *built, void *space,
                               const JoinOutput *output) {
    const Partition *rows = built->partitioner.partitions;
    meter_enter_all(run->join->meter, PHASE_BUILD);
    Prober prober = {
        shared_table_of(hash_table_open(space, rows->rows), rows, output->pairs.take != NULL),
        output, other_side(built->side)};
    receive(run, open_exchange(run, prober.side), prober.side,
            receiver_of((RowConsumer){probe_rows, &prober}, PHASE_PROBE), &(RowVolume){0});
    const MatchReporting *reporting = &output->reporting[built->side];
    size_t batches = reporting->report == REPORT_NONE ? 0 : rows->batches;
#pragma omp parallel for if (batches > 1)
    for (size_t index = 0; index < batches; index++) {
        probe_report_built(&prober.table, reporting, rows, index);
    }
}

static void report_flagged(const Partitioner *partitioner, const MatchReporting *reporting) {
#pragma omp parallel for schedule(dynamic)
    for (uint32_t partition = 0; partition < partitioner->shape.scatter.partitions; partition++) {
        for (size_t index = 0; index < partitioner->partitions[partition].batches; index++) {
            probe_report_flagged(reporting, &partitioner->partitions[partition], index);
        }
    }
}

static void probe_in_chunks(JoinState *run, const PartitionedRows *built, void *space,
                            uint64_t largest, JoinOutput output) {
    const Budget *budget = run->join->budget;
    MatchReporting *reporting = &output.reporting[built->side];
    size_t flag_bytes = budget_flag_bytes(budget, built->side, built->volume.rows);
    void *flags = arena_take(run->arena, flag_bytes, 1);
    PartitionedRows chunk = {.side = other_side(built->side)};
    Exchange *exchange = open_exchange(run, chunk.side);
    uint64_t room = budget_chunk_room(budget, built->side, built->volume, largest);
    while (!chunk.is_last) {
        ArenaMark mark = arena_mark(run->arena);
        partition_rows(run, exchange, room, PARTITIONED_ROW_BYTES, &chunk);
        if (!chunk.is_last && reporting->report != REPORT_NONE && !reporting->flags) {
            assert(built->partitioner.shape.scatter.buffer_rows > 0);
            reporting->flags = memset(flags, 0, flag_bytes);
            reporting->first_extent = built->partitioner.partitions[0].extents;
            reporting->page_rows = scatter_page_rows(built->partitioner.shape.scatter);
        }
        LocalJoin local = {.partition_count = budget->partitions,
                           .threads = built->partitioner.shape.threads,
                           .build_side = built->side,
                           .output = &output,
                           .meter = run->join->meter};
        local.partitions[built->side] = built->partitioner.partitions;
        local.partitions[chunk.side] = chunk.partitioner.partitions;
        if (budget->local_join) {
            run->lacking_bytes =
                max_u64(run->lacking_bytes, plugin_join_run(&local, budget->local_join));
        } else {
            local_join_run(&local, space);
        }
        arena_rewind(run->arena, mark);
    }
    if (reporting->flags) {
        report_flagged(&built->partitioner, reporting);
    }
}

static void join_block(JoinState *run, const PartitionedRows *built, const JoinOutput *output) {
    const Budget *budget = run->join->budget;
    uint64_t largest = 0;
    for (uint32_t index = 0; index < budget->partitions; index++) {
        largest = max_u64(largest, built->partitioner.partitions[index].rows);
    }
    void *space =
        arena_take(run->arena, budget_table_bytes(budget, built->volume.rows, largest), 1);
    if (budget->partitions == 1) {
        probe_as_they_come(run, built, space, output);
    } else {
        probe_in_chunks(run, built, space, largest, *output);
    }
    run->work.largest_partition = max_u64(run->work.largest_partition, largest);
    run->work.passes++;
}

static bool all_agree(const JoinState *run, bool is_true) {
    uint64_t all = is_true;
    cluster_min(run->join->cluster, &all, 1);
    return all;
}

/* Materialises one side, block by block, and streams the other past each block. Returns false if
 * there was more than one block, in which case the streamed side's matches have not been
 * reported. */
static bool sweep(JoinState *run, Side side, JoinOutput output) {
    const Budget *budget = run->join->budget;
    ArenaMark start = arena_mark(run->arena);
    Exchange *exchange = open_exchange(run, side);
    bool is_whole = true;
    for (bool goes_on = true; goes_on;) {
        ArenaMark mark = arena_mark(run->arena);
        PartitionedRows built = {.side = side};
        partition_rows(run, exchange, budget->build_room, BUILD_ROW_BYTES, &built);
        goes_on = budget->may_overflow && !all_agree(run, built.is_last);
        is_whole &= !goes_on;
        output.reporting[other_side(side)].report =
            is_whole ? output.reporting[other_side(side)].report : REPORT_NONE;
        if (is_whole || output.pairs.take || output.reporting[side].report != REPORT_NONE) {
            join_block(run, &built, &output);
        } else {
            goes_on = false;
        }
        arena_rewind(run->arena, mark);
    }
    arena_rewind(run->arena, start);
    return is_whole;
}

/* Returns false if the build side must be exchanged or partitioned. */
static bool join_in_place(JoinState *run, const JoinOutput *output) {
    Side side = run->join->budget->build_side;
    if (!budget_builds_in_place(run->join->budget, run->join->plan)) {
        return false;
    }
    Partition rows = rows_in_batches(&run->join->tables[side].shards[0].keyed);
    ArenaMark mark = arena_mark(run->arena);
    run->volumes[side] = (RowVolume){rows.rows, 0};
    run->work.scanned_rows += rows.rows;
    join_block(
        run,
        &(PartitionedRows){side, .partitioner.partitions = &rows, .volume = run->volumes[side]},
        output);
    arena_rewind(run->arena, mark);
    return true;
}

static void run_pass(JoinState *run) {
    const Budget *budget = run->join->budget;
    Side probe_side = other_side(budget->build_side);
    JoinOutput output = {budget->semantics.emits_pairs ? run->join->output : (PairConsumer){0},
                         {match_tracker_reporting(&run->trackers[LEFT]),
                          match_tracker_reporting(&run->trackers[RIGHT])}};
    run->was_routed[LEFT] = run->was_routed[RIGHT] = false;
    if (!join_in_place(run, &output) && !sweep(run, budget->build_side, output) &&
        output.reporting[probe_side].report != REPORT_NONE) {
        JoinOutput reporting_alone = {0};
        reporting_alone.reporting[probe_side] = output.reporting[probe_side];
        sweep(run, probe_side, reporting_alone);
    }
    for (Side side = LEFT; side < SIDES; side++) {
        run->work.rows[side] += run->volumes[side].rows;
        run->work.keyed[side].rows += run->volumes[side].rows;
        run->work.keyed[side].tuple_bytes += run->volumes[side].tuple_bytes;
    }
}

static void emit_nulls(JoinState *run, Side side) {
    const HashJoin *join = run->join;
    const Rows *rows = &join->tables[side].shards[0].nulls;
    Route route = route_nulls(join->plan, side, join->tables[side].first_node);
    ArenaMark mark = arena_mark(run->arena);
    exchange_run(exchange_open(join->cluster, run->arena, join->budget->nulls[side], rows, &route,
                               (RowConsumer){0}),
                 receiver_of(match_tracker_null_rows(&run->trackers[side]), PHASE_SETTLE),
                 join->meter, &(RowVolume){0}, &run->work.traffic);
    run->work.scanned_rows += rows->count;
    run->work.rows[side] += run->trackers[side].null_rows;
    arena_rewind(run->arena, mark);
}

static void build_filter(JoinState *run) {
    const HashJoin *join = run->join;
    uint32_t words = plan_filter_words(join->plan);
    meter_enter_all(join->meter, PHASE_FILTER);
    run->filter = route_build_filter(join->plan, join->tables,
                                     arena_take_zeroed(run->arena, words, sizeof(uint64_t)));
    cluster_or(join->cluster, run->filter.words, words);
}

Work hash_join_run(const HashJoin *join) {
    assert(join->budget->fits);
    assert(join->plan->nodes == (uint32_t)join->cluster->size);
    assert(join->pages->arena.capacity >= join->budget->arena_bytes);
    const Semantics *semantics = &join->budget->semantics;
    JoinState run = {.join = join, .arena = &join->pages->arena};
    if (semantics_emit_nothing(semantics)) {
        return run.work;
    }
    ArenaMark mark = arena_mark(run.arena);
    if (plan_filter_words(join->plan)) {
        build_filter(&run);
    }
    for (Side side = LEFT; side < SIDES; side++) {
        run.trackers[side] = match_tracker_open(join->plan, semantics, &join->tables[side], side,
                                                join->output, run.arena);
        if (semantics->keeps_nulls[side] && join->plan->inputs[side].table.null_rows) {
            emit_nulls(&run, side);
        }
    }
    for (run.pass = 0; run.pass < join->budget->passes; run.pass++) {
        run_pass(&run);
    }
    match_tracker_finish(join->cluster, &run.trackers[LEFT], join->meter);
    match_tracker_finish(join->cluster, &run.trackers[RIGHT], join->meter);
    run.work.traffic.bytes_sent += match_bits_traffic(join->plan, semantics);
    run.work.traffic.bytes_received += match_bits_traffic(join->plan, semantics);
    arena_rewind(run.arena, mark);
    if (run.lacking_bytes) {
        memory_exhausted(run.lacking_bytes);
    }
    return run.work;
}
