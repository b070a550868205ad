/* Works out what a join must answer, by another method than the join's. */
#pragma once

#include "kernels/rows/checksum.h"
#include "mpi/comm/cluster.h"
#include "mpi/relation/table.h"

typedef struct {
    Answer answer;
    uint64_t pairs; /* the rows of the inner join */
} Expected;

/* Takes time linear in the tables, whatever the output, and at most `memory_limit` on a rank.
 * Collective. */
Expected verify_expected(const Cluster *cluster, const Table tables[SIDES], JoinType type,
                         uint64_t memory_limit);
