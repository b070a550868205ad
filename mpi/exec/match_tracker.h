/* Decides the rows that come out without a partner.
 *
 * A row that was joined on one node is settled there. A copied row is not: each copy saw only part
 * of the other side. For those, every rank notes the matches it knows of, the notes are OR-ed over
 * the ranks, and the node that stores the row emits it, once. A note is a bit per hot key, or a bit
 * per row when the whole side is copied. */
#pragma once

#include "kernels/base/arena.h"
#include "kernels/base/meter.h"
#include "mpi/plan/memory/match_bits.h"

/* For one side. */
typedef struct {
    const Plan *plan;
    const Table *table;
    Side side;
    Report lone_rows;
    PairConsumer output;
    uint64_t *matched; /* NULL when no row waits for the other ranks */
    size_t words;
    uint64_t null_rows; /* emitted so far */
} Settlement;

Settlement settle_open(const Plan *plan, const Semantics *semantics, const Table *table, Side side,
                       PairConsumer output, Arena *arena);

/* What the local join must report of the side, and to whom. */
Verdicts settle_verdicts(Settlement *settlement);

/* Takes the rows that a filter has stopped, if any of them come out. */
RowConsumer settle_stopped_rows(Settlement *settlement);

/* Takes NULL-key rows, and emits them. */
RowConsumer settle_null_rows(Settlement *settlement);

/* Where the other side's route must note the hot keys that it meets, or NULL. */
uint64_t *settle_hot_notes(const Settlement *settlement);

/* Emits the copied rows. Collective. */
void settle_copies(const Cluster *cluster, const Settlement *settlement, Meter *meter);
