/* A second, more precise count after the sample has listed the frequent keys. Each node counts
 * those keys, and optionally the hash buckets of all others, in its own rows or a dense sample
 * of them. One all-reduce then gives every node the totals. */
#pragma once

#include "mpi/plan/statistics.h"

/* Takes the recount that `statistics->recount` describes. Replaces the keys' rows, and fills in the
 * rankings and the buckets' shares if it asks for them. Collective. */
void recount_take(const Cluster *cluster, const Table tables[SIDES], const SamplingSpec *sampling,
                  Statistics *statistics);
