/* Tells whether a database has stored two tables by their join keys, from where their rows are. */
#pragma once

#include "mpi/comm/cluster.h"
#include "mpi/relation/table.h"

/* If every key has all its rows, of both tables, on one node, says so in their distributions. Keeps
 * to about `memory` on a rank. Collective. */
void colocation_observe(const Cluster *cluster, Table tables[SIDES], uint64_t memory);
