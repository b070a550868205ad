/* Works out each node's work under a plan, for any number of nodes, in one process. */
#pragma once

#include "mpi/plan/cost/work.h"
#include "mpi/predict/key_counts.h"

/* Returns the work of each node. Rows and bytes equal those of a real run that needs no blocks,
 * and the memory is a bound. The time is linear in the tables' rows, however many copies or
 * pairs they make. Modelled tables need no `counts`, and their figures are one seeded random
 * draw. */
Work *predict_work(const Table tables[SIDES], const KeyCounts *counts, const JoinSpec *spec,
                   const Plan *plan);

/* The node on which a row meets its partners, and the one that emits it if it has none. A copied
 * row has a node past the last, and the number of its line if its key is hot. */
typedef struct {
    uint32_t joined, line, alone;
} RowLocation;

/* Called by many threads at once, for each row that may be emitted. */
typedef struct {
    void (*take)(void *context, Side side, const Row *row, RowLocation location);
    void *context;
} LocationConsumer;

Work *predict_work_and_locations(const Table tables[SIDES], const KeyCounts *counts,
                                 const JoinSpec *spec, const Plan *plan,
                                 LocationConsumer locations);
