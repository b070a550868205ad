#include "mpi/exec/settle.h"

#include "kernels/base/bits.h"

#include <omp.h>

/* Whether a row's verdict waits for the other ranks. `hot` is its hot key, or NULL. */
static bool defers(const Plan *plan, Side side, const HotKey *hot) {
    if (plan->nodes == 1 || plan->trusts_copies) {
        return false;
    }
    return plan_copies_all(plan, side) || (hot && hot_key_copies(hot, side) > 1);
}

size_t settle_words(const Plan *plan, const Semantics *semantics, Side side) {
    if (semantics->lone_rows[side] == REPORT_NONE) {
        return 0;
    }
    if (defers(plan, side, NULL)) {
        return bits_words(plan->tables[side].keyed_rows + plan->tables[side].null_rows + 1);
    }
    for (size_t i = 0; i < plan_hot_count(plan); i++) {
        if (defers(plan, side, &plan->hot_keys[i])) {
            return bits_words(plan_hot_count(plan));
        }
    }
    return 0;
}

Settlement settle_open(const Plan *plan, const Semantics *semantics, Arena *arena) {
    Settlement settlement = {.plan = plan, .semantics = *semantics};
    for (Side side = LEFT; side < SIDES; side++) {
        size_t words = settlement.words[side] = settle_words(plan, semantics, side);
        settlement.matched[side] = words ? arena_take_zeroed(arena, words, sizeof(uint64_t)) : NULL;
    }
    return settlement;
}

static bool notes_by_row(const Settlement *settlement, Side side) {
    return settlement->matched[side] && plan_copies_all(settlement->plan, side);
}

Report settle_wanted_report(const Settlement *settlement, Side side) {
    return notes_by_row(settlement, side) ? REPORT_MATCHED : settlement->semantics.lone_rows[side];
}

uint64_t *settle_hot_notes(const Settlement *settlement, Side side) {
    /* A hot key that this side has at all is a match for every row of it on the other side. */
    Side other = other_side(side);
    return notes_by_row(settlement, other) ? NULL : settlement->matched[other];
}

/* The number of the note that decides a row, or KEY_ABSENT if the row needs none. */
static size_t note_of(const Settlement *settlement, Side side, Row row) {
    const Plan *plan = settlement->plan;
    if (plan_copies_all(plan, side)) {
        return row.id;
    }
    size_t number = key_index_find(&plan->hot_index, row.key);
    return number != KEY_ABSENT && hot_key_copies(&plan->hot_keys[number], side) > 1 ? number
                                                                                     : KEY_ABSENT;
}

void settle_reported(void *context, Side side, Piece rows, Sink *sink) {
    const Settlement *settlement = context;
    if (notes_by_row(settlement, side)) {
        for (size_t i = 0; i < rows.count; i++) {
            bits_add(settlement->matched[side], rows.rows[i].id);
        }
        return;
    }
    if (!settlement->matched[side]) {
        sink_lone_rows(sink, side, rows.rows, rows.count);
        return;
    }
    for (size_t i = 0; i < rows.count; i++) {
        if (note_of(settlement, side, rows.rows[i]) == KEY_ABSENT) {
            sink_lone_rows(sink, side, &rows.rows[i], 1);
        }
    }
}

/* Of a replicated table, each node answers for a share. */
static bool owns(const Table *table, Row row) {
    return table->storage != STORED_REPLICATED ||
           node_of_id(row.id, table->nodes) == table->first_node;
}

/* With hot keys the notes usually show that nothing is due, which spares a scan of the table. */
static bool any_due(const Settlement *settlement, Side side, bool wanted) {
    const Plan *plan = settlement->plan;
    bool due = notes_by_row(settlement, side);
    for (size_t i = 0; !due && i < plan_hot_count(plan); i++) {
        due = hot_key_copies(&plan->hot_keys[i], side) > 1 &&
              bits_has(settlement->matched[side], i) == wanted;
    }
    return due;
}

static void emit_due(const Settlement *settlement, const Table *table, Side side, Sink *sinks) {
    bool wanted = settlement->semantics.lone_rows[side] == REPORT_MATCHED;
    if (!any_due(settlement, side, wanted)) {
        return;
    }
    const Rows *rows = &table->shards[0].keyed;
#pragma omp parallel for
    for (size_t i = 0; i < rows->count; i++) {
        Row row = rows->rows[i];
        size_t note = note_of(settlement, side, row);
        if (note != KEY_ABSENT && bits_has(settlement->matched[side], note) == wanted &&
            owns(table, row)) {
            sink_lone_rows(&sinks[omp_get_thread_num()], side, &row, 1);
        }
    }
}

void settle_copies(const Cluster *cluster, const Settlement *settlement, const Table tables[SIDES],
                   Sink *sinks, Meter *meter) {
    for (Side side = LEFT; side < SIDES; side++) {
        if (settlement->matched[side]) {
            meter_enter_all(meter, PHASE_WAIT);
            cluster_barrier(cluster);
            meter_enter_all(meter, PHASE_SETTLE);
            cluster_or(cluster, settlement->matched[side], settlement->words[side]);
            emit_due(settlement, &tables[side], side, sinks);
        }
    }
}

uint64_t settle_merge_traffic(const Plan *plan, const Semantics *semantics) {
    return plan_merge_traffic(plan, plan->filter_words + settle_words(plan, semantics, LEFT) +
                                        settle_words(plan, semantics, RIGHT));
}

uint64_t settle_nulls(const Table *table, Side side, const Partition *rows, Sink *sinks) {
    uint64_t emitted = 0;
#pragma omp parallel for reduction(+ : emitted)
    for (size_t index = 0; index < rows->pieces; index++) {
        Piece piece = partition_piece(rows, index);
        Sink *sink = &sinks[omp_get_thread_num()];
        Row own[BATCH_ROWS];
        size_t count = 0;
        for (size_t i = 0; i < piece.count; i++) {
            __builtin_prefetch(piece.ahead + i);
            own[count] = piece.rows[i];
            count += owns(table, piece.rows[i]);
        }
        sink_lone_rows(sink, side, own, count);
        emitted += count;
    }
    return emitted;
}
