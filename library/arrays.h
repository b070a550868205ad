/* Turns a program's arrays into the engine's tables, and the engine's pairs back into its ids.
 *
 * A narrow row's reference is its id plus 1, so that NO_ROW comes back as SKEWBENCH_NO_ROW. That
 * will not do if an id is too large for a reference, or if the join type tracks the side's matches,
 * in a bitmap of ids from 1 to the row count. Such a table gets those ids, and carries the
 * program's as a payload. */
#pragma once

#include "include/skewbench.h"
#include "mpi/comm/cluster.h"
#include "mpi/relation/table.h"

/* Not collective. */
void arrays_check(const skewbench_table *arrays, Side side, int rank, Error *error);

/* Collective. */
Table arrays_to_table(const Cluster *cluster, const skewbench_table *arrays, bool tracks_matches);

typedef struct {
    const Table *tables;
    skewbench_consumer *consumer;
    void *argument;
} Delivery;

/* A PairConsumer's function, whose context is a Delivery. */
void arrays_deliver(void *delivery, Pairs pairs);
