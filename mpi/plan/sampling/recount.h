/* A second look at the tables, once the frequent keys are listed. Each node counts those keys, and
 * perhaps the hash buckets of the others, in its own rows or a dense sample of them. One sum then
 * gives every node all the counts. */
#pragma once

#include "mpi/plan/statistics.h"

/* Takes the recount that `statistics->recount` describes. Replaces the keys' rows, and fills in the
 * rankings and the buckets' shares if it asks for them. Collective. */
void recount_take(const Cluster *cluster, const Table tables[SIDES], const SamplingSpec *sampling,
                  Statistics *statistics);
