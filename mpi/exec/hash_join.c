/* Only the build side is held. A run goes: the filter and the NULL keys; then for each pass, over a
 * slice of the keys, the build side is exchanged into a hold and the probe side streams past it;
 * and last the copied rows that had to wait for every rank's verdict.
 *
 * A table that fits the cache, or one that wide rows meet, is probed as the rows are scanned or
 * arrive. Otherwise the probe side is partitioned like the hold, in chunks as large as the budget
 * allows.
 *
 * Passes are planned from estimates, so a hot key can still overflow a hold. The pass is then
 * joined in blocks, and the probe side streams past each. No block can tell that a probe row is
 * unmatched, so if that matters the sides change places for a second sweep, which emits no pairs.
 *
 * Whether a collective step happens depends only on what all ranks share. All memory comes from the
 * depot, and each function gives back what it took. */
#include "mpi/exec/hash_join.h"

#include "kernels/base/numbers.h"
#include "kernels/join/local_join.h"
#include "kernels/join/shared_table.h"
#include "mpi/exec/match_tracker.h"

typedef struct {
    const HashJoin *join;
    Arena *arena;
    Bloom filter;
    Settlement settlements[SIDES];
    Work work;
    uint32_t pass;
    /* In this pass. A side may be routed many times, but its rows count, and are stopped, once. */
    bool was_routed[SIDES];
    Intake intakes[SIDES];
} Execution;

static Exchange *open_exchange(Execution *run, Side side) {
    const HashJoin *join = run->join;
    const Table *table = &join->tables[side];
    Route route = route_keyed(join->plan, side, table->first_node, &run->filter, join->seed);
    route.pass = run->pass;
    route.passes = join->budget->passes;
    route.hot_seen = settle_hot_notes(&run->settlements[other_side(side)]);
    RowConsumer stopped =
        run->was_routed[side] ? (RowConsumer){0} : settle_stopped_rows(&run->settlements[side]);
    run->was_routed[side] = true;
    run->intakes[side] = (Intake){0};
    run->work.scanned_rows += table->shards[0].keyed.count;
    return exchange_open(join->cluster, run->arena, join->budget->keyed[side],
                         &table->shards[0].keyed, &route, stopped);
}

static bool receive(Execution *run, Exchange *exchange, Side side, Receiver receiver,
                    Intake *intake) {
    bool finished = exchange_run(exchange, receiver, run->join->meter, intake, &run->work.traffic);
    run->intakes[side].rows += intake->rows;
    run->intakes[side].tuple_bytes += intake->tuple_bytes;
    return finished;
}

/* Some of one side's rows, in partitions. */
typedef struct {
    Side side;
    Hold hold;
    Intake intake;
    bool is_last;
} Held;

static void hold_rows(Execution *run, Exchange *exchange, uint64_t room, uint64_t row_bytes,
                      Held *held) {
    const HashJoin *join = run->join;
    meter_enter_all(join->meter, PHASE_PARTITION);
    hold_open(&held->hold, join->depot, join->budget->holds[held->side]);
    Receiver receiver = {hold_consumer(&held->hold),
                         hold_copying_consumer(&held->hold),
                         PHASE_PARTITION,
                         room,
                         row_bytes,
                         &held->hold.lasting_bytes};
    held->is_last = receive(run, exchange, held->side, receiver, &held->intake);
    hold_close(&held->hold, held->intake);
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

static void probe_as_they_come(Execution *run, const Held *built, void *space,
                               const JoinOutput *output) {
    const Partition *rows = built->hold.partitions;
    meter_enter_all(run->join->meter, PHASE_BUILD);
    Prober prober = {shared_table_of(space, rows, output->pairs.take != NULL), output,
                     other_side(built->side)};
    receive(run, open_exchange(run, prober.side), prober.side,
            receiver_of((RowConsumer){probe_rows, &prober}, PHASE_PROBE), &(Intake){0});
    const Verdicts *verdicts = &output->verdicts[built->side];
    size_t batches = verdicts->report == REPORT_NONE ? 0 : rows->batches;
#pragma omp parallel for if (batches > 1)
    for (size_t index = 0; index < batches; index++) {
        probe_judge_built(&prober.table, verdicts, rows, index);
    }
}

static void report_noted(const Hold *hold, const Verdicts *verdicts) {
#pragma omp parallel for schedule(dynamic)
    for (uint32_t partition = 0; partition < hold->shape.scatter.partitions; partition++) {
        for (size_t index = 0; index < hold->partitions[partition].batches; index++) {
            probe_report_noted(verdicts, &hold->partitions[partition], index);
        }
    }
}

static void probe_in_chunks(Execution *run, const Held *built, void *space, uint64_t largest,
                            JoinOutput output) {
    const Budget *budget = run->join->budget;
    Verdicts *verdicts = &output.verdicts[built->side];
    size_t note_bytes = budget_note_bytes(budget, built->side, built->intake.rows);
    void *notes = arena_take(run->arena, note_bytes, 1);
    Held chunk = {.side = other_side(built->side)};
    Exchange *exchange = open_exchange(run, chunk.side);
    uint64_t room = budget_chunk_room(budget, built->side, built->intake, largest);
    while (!chunk.is_last) {
        ArenaMark mark = arena_mark(run->arena);
        hold_rows(run, exchange, room, HOLD_ROW_BYTES, &chunk);
        if (!chunk.is_last && verdicts->report != REPORT_NONE && !verdicts->notes) {
            verdicts->notes = memset(notes, 0, note_bytes);
            verdicts->first_extent = built->hold.partitions[0].extents;
        }
        LocalJoin local = {.partition_count = budget->partitions,
                           .threads = built->hold.shape.threads,
                           .build_side = built->side,
                           .output = &output,
                           .meter = run->join->meter};
        local.partitions[built->side] = built->hold.partitions;
        local.partitions[chunk.side] = chunk.hold.partitions;
        local_join_run(&local, space);
        arena_rewind(run->arena, mark);
    }
    if (verdicts->notes) {
        report_noted(&built->hold, verdicts);
    }
}

static void join_block(Execution *run, const Held *built, const JoinOutput *output) {
    const Budget *budget = run->join->budget;
    uint64_t largest = 0;
    for (uint32_t index = 0; index < budget->partitions; index++) {
        largest = max_u64(largest, built->hold.partitions[index].rows);
    }
    void *space =
        arena_take(run->arena, budget_table_bytes(budget, built->intake.rows, largest), 1);
    if (budget->partitions == 1) {
        probe_as_they_come(run, built, space, output);
    } else {
        probe_in_chunks(run, built, space, largest, *output);
    }
    run->work.largest_partition = max_u64(run->work.largest_partition, largest);
    run->work.passes++;
}

static bool all_agree(const Execution *run, bool is_true) {
    uint64_t all = is_true;
    cluster_min(run->join->cluster, &all, 1);
    return all;
}

/* Holds a side, block by block, and streams the other past it. Returns false if there was more than
 * one block, in which case the streamed side has had no verdicts. */
static bool sweep(Execution *run, Side side, JoinOutput output) {
    const Budget *budget = run->join->budget;
    ArenaMark start = arena_mark(run->arena);
    Exchange *exchange = open_exchange(run, side);
    bool is_whole = true;
    for (bool goes_on = true; goes_on;) {
        ArenaMark mark = arena_mark(run->arena);
        Held built = {.side = side};
        hold_rows(run, exchange, budget->build_room, BUILD_ROW_BYTES, &built);
        goes_on = budget->may_overflow && !all_agree(run, built.is_last);
        is_whole &= !goes_on;
        output.verdicts[other_side(side)].report =
            is_whole ? output.verdicts[other_side(side)].report : REPORT_NONE;
        if (is_whole || output.pairs.take || output.verdicts[side].report != REPORT_NONE) {
            join_block(run, &built, &output);
        } else {
            goes_on = false;
        }
        arena_rewind(run->arena, mark);
    }
    arena_rewind(run->arena, start);
    return is_whole;
}

/* Returns false if the build side needs a hold. */
static bool join_in_place(Execution *run, const JoinOutput *output) {
    Side side = run->join->budget->build_side;
    if (!budget_builds_in_place(run->join->budget, run->join->plan)) {
        return false;
    }
    Partition rows = rows_in_batches(&run->join->tables[side].shards[0].keyed);
    ArenaMark mark = arena_mark(run->arena);
    run->intakes[side] = (Intake){rows.rows, 0};
    run->work.scanned_rows += rows.rows;
    join_block(run, &(Held){side, .hold.partitions = &rows, .intake = run->intakes[side]}, output);
    arena_rewind(run->arena, mark);
    return true;
}

static void run_pass(Execution *run) {
    const Budget *budget = run->join->budget;
    Side probe_side = other_side(budget->build_side);
    JoinOutput output = {
        budget->semantics.emits_pairs ? run->join->output : (PairConsumer){0},
        {settle_verdicts(&run->settlements[LEFT]), settle_verdicts(&run->settlements[RIGHT])}};
    run->was_routed[LEFT] = run->was_routed[RIGHT] = false;
    if (!join_in_place(run, &output) && !sweep(run, budget->build_side, output) &&
        output.verdicts[probe_side].report != REPORT_NONE) {
        JoinOutput verdicts_alone = {0};
        verdicts_alone.verdicts[probe_side] = output.verdicts[probe_side];
        sweep(run, probe_side, verdicts_alone);
    }
    for (Side side = LEFT; side < SIDES; side++) {
        run->work.rows[side] += run->intakes[side].rows;
        run->work.keyed[side].rows += run->intakes[side].rows;
        run->work.keyed[side].tuple_bytes += run->intakes[side].tuple_bytes;
    }
}

static void emit_nulls(Execution *run, Side side) {
    const HashJoin *join = run->join;
    const Rows *rows = &join->tables[side].shards[0].nulls;
    Route route = route_nulls(join->plan, side, join->tables[side].first_node);
    ArenaMark mark = arena_mark(run->arena);
    exchange_run(exchange_open(join->cluster, run->arena, join->budget->nulls[side], rows, &route,
                               (RowConsumer){0}),
                 receiver_of(settle_null_rows(&run->settlements[side]), PHASE_SETTLE), join->meter,
                 &(Intake){0}, &run->work.traffic);
    run->work.scanned_rows += rows->count;
    run->work.rows[side] += run->settlements[side].null_rows;
    arena_rewind(run->arena, mark);
}

static void build_filter(Execution *run) {
    const HashJoin *join = run->join;
    uint32_t words = plan_filter_words(join->plan);
    meter_enter_all(join->meter, PHASE_FILTER);
    run->filter = route_build_filter(join->plan, join->tables,
                                     arena_take_zeroed(run->arena, words, sizeof(uint64_t)));
    cluster_or(join->cluster, run->filter.words, words);
}

Work hash_join_run(const HashJoin *join) {
    const Semantics *semantics = &join->budget->semantics;
    Execution run = {.join = join, .arena = &join->depot->arena};
    if (semantics_emit_nothing(semantics)) {
        return run.work;
    }
    ArenaMark mark = arena_mark(run.arena);
    if (plan_filter_words(join->plan)) {
        build_filter(&run);
    }
    for (Side side = LEFT; side < SIDES; side++) {
        run.settlements[side] =
            settle_open(join->plan, semantics, &join->tables[side], side, join->output, run.arena);
        if (semantics->keeps_nulls[side] && join->plan->inputs[side].table.null_rows) {
            emit_nulls(&run, side);
        }
    }
    for (run.pass = 0; run.pass < join->budget->passes; run.pass++) {
        run_pass(&run);
    }
    settle_copies(join->cluster, &run.settlements[LEFT], join->meter);
    settle_copies(join->cluster, &run.settlements[RIGHT], join->meter);
    run.work.traffic.bytes_sent += settle_merge_traffic(join->plan, semantics);
    run.work.traffic.bytes_received += settle_merge_traffic(join->plan, semantics);
    arena_rewind(run.arena, mark);
    return run.work;
}
