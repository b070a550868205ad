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
    MatchReport reported_rows;
    PairConsumer output;
    uint64_t *matched; /* NULL when no row waits for the other ranks */
    size_t words;
    uint64_t null_rows; /* emitted so far */
} MatchTracker;

MatchTracker match_tracker_open(const Plan *plan, const Semantics *semantics, const Table *table,
                                Side side, PairConsumer output, Arena *arena);

/* What the local join must report of the side, and to whom. */
MatchReporting match_tracker_reporting(MatchTracker *tracker);

/* Takes the rows that a filter has stopped, if any of them come out. */
RowConsumer match_tracker_filtered_rows(MatchTracker *tracker);

/* Takes NULL-key rows, and emits them. */
RowConsumer match_tracker_null_rows(MatchTracker *tracker);

/* Where the other side's route must note the hot keys that it meets, or NULL. */
uint64_t *match_tracker_hot_bits(const MatchTracker *tracker);

/* Emits the copied rows. Collective. */
void match_tracker_finish(const Cluster *cluster, const MatchTracker *tracker, Meter *meter);
