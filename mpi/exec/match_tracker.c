#include "mpi/exec/match_tracker.h"

#include "kernels/base/bits.h"
#include "kernels/base/heartbeat.h"
#include "kernels/simd/loops.h"

MatchTracker match_tracker_open(const Plan *plan, const Semantics *semantics, const Table *table,
                                Side side, PairConsumer output, Arena *arena) {
    size_t words = match_bits_words(plan, semantics, side);
    return (MatchTracker){plan,   table,
                          side,   semantics->reported_rows[side],
                          output, words ? arena_take_zeroed(arena, words, sizeof(uint64_t)) : NULL,
                          words,  0};
}

static bool has_bit_per_row(const MatchTracker *tracker) {
    return tracker->matched && plan_copies_all(tracker->plan, tracker->side);
}

static void emit(const MatchTracker *tracker, const uint64_t *refs, size_t count) {
    static const uint64_t NO_ROWS[BATCH_ROWS];
    pairs_push(tracker->output, tracker->side, refs, NO_ROWS, count);
}

/* For each row, the number of its match bit, from 1; or 0 if it needs none. */
static void find_bits(const MatchTracker *tracker, Batch batch, uint64_t *flags) {
    const Plan *plan = tracker->plan;
    if (has_bit_per_row(tracker)) {
        for (size_t i = 0; i < batch.count; i++) {
            flags[i] = table_row_id(tracker->table, batch.rows[i]) + 1;
        }
        return;
    }
    loops->look_up(&plan->hot_table, batch, false, flags);
    for (size_t i = 0; i < batch.count; i++) {
        flags[i] = flags[i] && hot_key_copies(&plan->hot_keys[flags[i] - 1], tracker->side) > 1
                       ? flags[i]
                       : 0;
    }
}

static void mark_matched_rows(void *context, Batch batch) {
    const MatchTracker *tracker = context;
    for (size_t i = 0; i < batch.count; i++) {
        bits_add(tracker->matched, table_row_id(tracker->table, batch.rows[i]));
    }
}

static void emit_all(void *tracker, Batch batch) {
    LINE_ALIGNED uint64_t refs[BATCH_ROWS];
    for (size_t i = 0; i < batch.count; i++) {
        refs[i] = batch.rows[i].ref;
    }
    emit(tracker, refs, batch.count);
}

static void emit_uncopied(void *tracker, Batch batch) {
    LINE_ALIGNED uint64_t flags[BATCH_ROOM];
    LINE_ALIGNED Row rows[BATCH_ROOM];
    find_bits(tracker, batch, flags);
    emit_all(tracker, batch_of(rows, loops->select(batch, flags, UINT64_MAX, false, rows)));
}

MatchReporting match_tracker_reporting(MatchTracker *tracker) {
    if (has_bit_per_row(tracker)) {
        return (MatchReporting){REPORT_MATCHED, .consumer = {mark_matched_rows, tracker}};
    }
    return (MatchReporting){tracker->reported_rows,
                            .consumer = {tracker->matched ? emit_uncopied : emit_all, tracker}};
}

RowConsumer match_tracker_filtered_rows(MatchTracker *tracker) {
    return tracker->reported_rows == REPORT_UNMATCHED ? match_tracker_reporting(tracker).consumer
                                                      : (RowConsumer){0};
}

static bool owns(const Table *table, Row row) {
    return table_owner(table, row, table->first_node) == table->first_node;
}

static void emit_null_rows(void *context, Batch batch) {
    MatchTracker *tracker = context;
    LINE_ALIGNED uint64_t refs[BATCH_ROWS];
    size_t count = 0;
    for (size_t i = 0; i < batch.count; i++) {
        prefetch_stream(batch.ahead + i);
        refs[count] = batch.rows[i].ref;
        count += owns(tracker->table, batch.rows[i]);
    }
    emit(tracker, refs, count);
    __atomic_fetch_add(&tracker->null_rows, count, __ATOMIC_RELAXED);
}

RowConsumer match_tracker_null_rows(MatchTracker *tracker) {
    return (RowConsumer){emit_null_rows, tracker};
}

uint64_t *match_tracker_hot_bits(const MatchTracker *tracker) {
    /* If the other side has a hot key at all, every row of that key on this side has a match. So
     * one bit per key is enough, unless the whole side is copied. */
    return has_bit_per_row(tracker) ? NULL : tracker->matched;
}

/* With hot keys, the bitmap usually shows that no row is to be emitted, which saves a scan of
 * the table. */
static bool any_due(const MatchTracker *tracker) {
    const Plan *plan = tracker->plan;
    bool due = has_bit_per_row(tracker);
    for (size_t i = 0; !due && i < plan_hot_count(plan); i++) {
        due = hot_key_copies(&plan->hot_keys[i], tracker->side) > 1 &&
              bits_has(tracker->matched, i) == (tracker->reported_rows == REPORT_MATCHED);
    }
    return due;
}

static void emit_due(const MatchTracker *tracker, Batch batch) {
    bool wanted = tracker->reported_rows == REPORT_MATCHED;
    LINE_ALIGNED uint64_t flags[BATCH_ROOM];
    LINE_ALIGNED uint64_t refs[BATCH_ROWS];
    size_t count = 0;
    find_bits(tracker, batch, flags);
    for (size_t i = 0; i < batch.count; i++) {
        refs[count] = batch.rows[i].ref;
        count += flags[i] && bits_has(tracker->matched, flags[i] - 1) == wanted &&
                 owns(tracker->table, batch.rows[i]);
    }
    emit(tracker, refs, count);
    heartbeat();
}

void match_tracker_finish(const Cluster *cluster, const MatchTracker *tracker, Meter *meter) {
    if (!tracker->matched) {
        return;
    }
    meter_enter_all(meter, PHASE_WAIT);
    cluster_barrier(cluster);
    meter_enter_all(meter, PHASE_SETTLE);
    cluster_or(cluster, tracker->matched, tracker->words);
    Partition rows =
        any_due(tracker) ? rows_in_batches(&tracker->table->shards[0].keyed) : (Partition){0};
#pragma omp parallel for
    for (size_t index = 0; index < rows.batches; index++) {
        emit_due(tracker, partition_batch(&rows, index));
    }
}
