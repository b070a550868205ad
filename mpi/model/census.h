/* Counts the rows that a plan would bring to this rank, without moving any. */
#pragma once

#include "mpi/plan/join_spec.h"

/* By slice of the hash range. */
typedef struct {
    uint64_t keyed[SIDES][SLICES], nulls[SIDES][SLICES];
} Census;

/* Collective. */
Census census_take(const Cluster *cluster, const Table tables[SIDES], const JoinSpec *spec,
                   const Plan *plan);
