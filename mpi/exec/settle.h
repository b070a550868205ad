/* Decides the rows that come out without a partner.
 *
 * A row that was joined on one node is settled there. A copied row is not: each copy saw only part
 * of the other side. For those, every rank notes the matches it knows of, the notes are OR-ed over
 * the ranks, and the node that stores the row emits it, once. A note is a bit per hot key, or a bit
 * per row when the whole side is copied. */
#pragma once

#include "mpi/plan/route.h"
#include "mpi/plan/semantics.h"

typedef struct {
    const Plan *plan;
    Semantics semantics;
    uint64_t *matched[SIDES]; /* NULL when no row of that side waits for the other ranks */
    size_t words[SIDES];
} Settlement;

/* How many words of notes a side needs. */
size_t settle_words(const Plan *plan, const Semantics *semantics, Side side);

Settlement settle_open(const Plan *plan, const Semantics *semantics, Arena *arena);

/* What the local join must report of a side. */
Report settle_wanted_report(const Settlement *settlement, Side side);

/* Where the route of `side` must note the hot keys that it meets, or NULL. */
uint64_t *settle_hot_notes(const Settlement *settlement, Side side);

/* A RowReporter for the local join and the filter; the context is the Settlement. */
void settle_reported(void *context, Side side, Piece rows, Sink *sink);

/* Emits the copied rows. Collective. */
void settle_copies(const Cluster *cluster, const Settlement *settlement, const Table tables[SIDES],
                   Sink *sinks, Meter *meter);

/* What each node sends to merge the notes, and the filter if there is one. */
uint64_t settle_merge_traffic(const Plan *plan, const Semantics *semantics);

/* Emits NULL-key rows of `table`, and returns how many. */
uint64_t settle_nulls(const Table *table, Side side, const Partition *rows, Sink *sinks);
