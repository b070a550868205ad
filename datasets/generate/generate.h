/* Generates a workload's tables straight into the nodes that store them. */
#pragma once

#include "datasets/generate/workload.h"
#include "mpi/comm/cluster.h"

/* See store_open for the placement's `nodes`. Wide rows get their tuples unless `sizes_only`.
 * Collective. */
Table generate_table(const Cluster *cluster, const Generator *generator, Side side, Storage storage,
                     Placement placement, bool sizes_only);

/* modelled.c: a workload's tables as a model, in a time that does not depend on their rows. */

/* For one process. A sample of these tables draws rows from the generator itself. */
void generate_modelled_tables(const Generator *generator, const Storage storages[SIDES],
                              Placement placement, uint64_t seed, Table tables[SIDES]);
