#include "mpi/exec/match_tracker.h"

#include "kernels/base/bits.h"
#include "kernels/base/heartbeat.h"
#include "kernels/simd/loops.h"

Settlement settle_open(const Plan *plan, const Semantics *semantics, const Table *table, Side side,
                       PairConsumer output, Arena *arena) {
    size_t words = settle_words(plan, semantics, side);
    return (Settlement){plan,   table,
                        side,   semantics->lone_rows[side],
                        output, words ? arena_take_zeroed(arena, words, sizeof(uint64_t)) : NULL,
                        words,  0};
}

static bool notes_by_row(const Settlement *settlement) {
    return settlement->matched && plan_copies_all(settlement->plan, settlement->side);
}

static void emit(const Settlement *settlement, const uint64_t *refs, size_t count) {
    static const uint64_t NO_ROWS[BATCH_ROWS];
    pairs_push(settlement->output, settlement->side, refs, NO_ROWS, count);
}

/* For each row, the number of the note that decides it, from 1; 0 if it needs none. */
static void find_notes(const Settlement *settlement, Batch batch, uint64_t *notes) {
    const Plan *plan = settlement->plan;
    if (notes_by_row(settlement)) {
        for (size_t i = 0; i < batch.count; i++) {
            notes[i] = table_row_id(settlement->table, batch.rows[i]) + 1;
        }
        return;
    }
    loops->look_up(&plan->hot_table, batch, false, notes);
    for (size_t i = 0; i < batch.count; i++) {
        notes[i] = notes[i] && hot_key_copies(&plan->hot_keys[notes[i] - 1], settlement->side) > 1
                       ? notes[i]
                       : 0;
    }
}

static void note_matched_rows(void *context, Batch batch) {
    const Settlement *settlement = context;
    for (size_t i = 0; i < batch.count; i++) {
        bits_add(settlement->matched, table_row_id(settlement->table, batch.rows[i]));
    }
}

static void emit_all(void *settlement, Batch batch) {
    LINE_ALIGNED uint64_t refs[BATCH_ROWS];
    for (size_t i = 0; i < batch.count; i++) {
        refs[i] = batch.rows[i].ref;
    }
    emit(settlement, refs, batch.count);
}

static void emit_uncopied(void *settlement, Batch batch) {
    LINE_ALIGNED uint64_t notes[BATCH_ROOM];
    LINE_ALIGNED Row rows[BATCH_ROOM];
    find_notes(settlement, batch, notes);
    emit_all(settlement, batch_of(rows, loops->select(batch, notes, UINT64_MAX, false, rows)));
}

Verdicts settle_verdicts(Settlement *settlement) {
    if (notes_by_row(settlement)) {
        return (Verdicts){REPORT_MATCHED, .consumer = {note_matched_rows, settlement}};
    }
    return (Verdicts){settlement->lone_rows,
                      .consumer = {settlement->matched ? emit_uncopied : emit_all, settlement}};
}

RowConsumer settle_stopped_rows(Settlement *settlement) {
    return settlement->lone_rows == REPORT_UNMATCHED ? settle_verdicts(settlement).consumer
                                                     : (RowConsumer){0};
}

static bool owns(const Table *table, Row row) {
    return table_owner(table, row, table->first_node) == table->first_node;
}

static void emit_null_rows(void *context, Batch batch) {
    Settlement *settlement = context;
    LINE_ALIGNED uint64_t refs[BATCH_ROWS];
    size_t count = 0;
    for (size_t i = 0; i < batch.count; i++) {
        __builtin_prefetch(batch.ahead + i, 0, 2);
        refs[count] = batch.rows[i].ref;
        count += owns(settlement->table, batch.rows[i]);
    }
    emit(settlement, refs, count);
    __atomic_fetch_add(&settlement->null_rows, count, __ATOMIC_RELAXED);
}

RowConsumer settle_null_rows(Settlement *settlement) {
    return (RowConsumer){emit_null_rows, settlement};
}

uint64_t *settle_hot_notes(const Settlement *settlement) {
    /* A hot key that the other side has at all is a match for every row of it on this side. */
    return notes_by_row(settlement) ? NULL : settlement->matched;
}

/* With hot keys the notes usually show that nothing is due, which spares a scan of the table. */
static bool any_due(const Settlement *settlement) {
    const Plan *plan = settlement->plan;
    bool due = notes_by_row(settlement);
    for (size_t i = 0; !due && i < plan_hot_count(plan); i++) {
        due = hot_key_copies(&plan->hot_keys[i], settlement->side) > 1 &&
              bits_has(settlement->matched, i) == (settlement->lone_rows == REPORT_MATCHED);
    }
    return due;
}

static void emit_due(const Settlement *settlement, Batch batch) {
    bool wanted = settlement->lone_rows == REPORT_MATCHED;
    LINE_ALIGNED uint64_t notes[BATCH_ROOM];
    LINE_ALIGNED uint64_t refs[BATCH_ROWS];
    size_t count = 0;
    find_notes(settlement, batch, notes);
    for (size_t i = 0; i < batch.count; i++) {
        refs[count] = batch.rows[i].ref;
        count += notes[i] && bits_has(settlement->matched, notes[i] - 1) == wanted &&
                 owns(settlement->table, batch.rows[i]);
    }
    emit(settlement, refs, count);
    heartbeat();
}

void settle_copies(const Cluster *cluster, const Settlement *settlement, Meter *meter) {
    if (!settlement->matched) {
        return;
    }
    meter_enter_all(meter, PHASE_WAIT);
    cluster_barrier(cluster);
    meter_enter_all(meter, PHASE_SETTLE);
    cluster_or(cluster, settlement->matched, settlement->words);
    Partition rows =
        any_due(settlement) ? rows_in_batches(&settlement->table->shards[0].keyed) : (Partition){0};
#pragma omp parallel for
    for (size_t index = 0; index < rows.batches; index++) {
        emit_due(settlement, partition_batch(&rows, index));
    }
}
