/* Finds the memory limit to suggest when a join does not fit. */
#pragma once

#include "mpi/plan/join_spec.h"

/* Returns the join's own limit if it fits, and otherwise about the least limit that does. A
 * plan's sample and filter grow with the limit, so the join is planned again for each limit that
 * is tried. Collective. */
uint64_t needed_limit(const Cluster *cluster, const Table tables[SIDES], JoinSpec spec);
