/* Works out what a join must answer, by another method than the join's. */
#pragma once

#include "kernels/checksum.h"
#include "mpi/cluster.h"
#include "mpi/table.h"

/* Takes time linear in the tables, whatever the output, and at most `memory_limit` on a rank.
 * Collective. */
Answer verify_expected(const Cluster *cluster, const Table tables[SIDES], JoinType type,
                       uint64_t memory_limit);
