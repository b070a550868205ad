/* The size that a refusal names. */
#pragma once

#include "mpi/plan/join_spec.h"

/* The join's own limit if it fits, and otherwise about the least one with which it does. A plan's
 * sample and filter grow with the limit, so each size that a budget asks for is planned anew.
 * Collective. */
uint64_t needed_limit(const Cluster *cluster, const Table tables[SIDES], JoinSpec spec);
