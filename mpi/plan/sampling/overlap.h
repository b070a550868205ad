/* How many of one table's rows have a partner in the other. */
#pragma once

#include "mpi/comm/cluster.h"
#include "mpi/relation/table.h"

/* The share of `table`'s `keyed_rows`, to within a few percent. It takes one scan of `other`.
 * Collective. */
double overlap_measure(const Cluster *cluster, const Table *table, uint64_t keyed_rows,
                       const Table *other, uint64_t seed);
