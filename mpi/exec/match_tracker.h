/* Decides which rows an outer, semi or anti join emits without a partner.
 *
 * A row that was joined on one node is decided there. A copied row cannot be, because each copy
 * met only part of the other side. For those rows every rank sets bits for the matches that it
 * found, the bitmaps are OR-ed over all ranks, and the node that stores the row emits it once.
 * There is a bit per hot key, or a bit per row if the whole side is copied. */
#pragma once

#include "kernels/base/arena.h"
#include "kernels/base/meter.h"
#include "mpi/plan/memory/budget.h"

/* For one side. */
typedef struct {
    const Plan *plan;
    const Table *table;
    Side side;
    MatchReport reported_rows;
    PairConsumer output;
    uint64_t *matched; /* the bitmap; NULL if no row depends on other ranks */
    size_t words;
    uint64_t null_rows; /* emitted so far */
} MatchTracker;

MatchTracker match_tracker_open(const Plan *plan, const Semantics *semantics, const Table *table,
                                Side side, PairConsumer output, Arena *arena);

/* Which of the side's rows the local join must report, and to which consumer. */
MatchReporting match_tracker_reporting(MatchTracker *tracker);

/* Consumes the rows that the Bloom filter rejected, if the join type emits them. */
RowConsumer match_tracker_filtered_rows(MatchTracker *tracker);

/* Takes NULL-key rows, and emits them. */
RowConsumer match_tracker_null_rows(MatchTracker *tracker);

/* The bitmap in which the other side's route must record the hot keys that occur, or NULL. */
uint64_t *match_tracker_hot_bits(const MatchTracker *tracker);

/* Emits the copied rows. Collective. */
void match_tracker_finish(const Cluster *cluster, const MatchTracker *tracker, Meter *meter);
