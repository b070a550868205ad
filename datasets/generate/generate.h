/* Generates a workload's tables straight into the nodes that store them. */
#pragma once

#include "datasets/generate/workload.h"
#include "mpi/comm/cluster.h"

/* See store_open for the placement's `nodes`. Wide rows get their tuples unless `sizes_only`.
 * Collective. */
Table generate_table(const Cluster *cluster, const Generator *generator, Side side, Storage storage,
                     Placement placement, bool sizes_only);
