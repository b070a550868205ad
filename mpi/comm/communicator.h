/* The part of cluster.h that meets other people's MPI code: a program that calls the library, and
 * a plug-in's exchange. */
#pragma once

#include "include/skewbench.h"
#include "mpi/comm/cluster.h"

/* Makes a cluster on a duplicate of `comm`, for cluster_close to free. It fails on all ranks if any
 * lacks memory for it, or brings a failure of its `own`. Collective. */
Status cluster_duplicate(MPI_Comm comm, Status own, Cluster *cluster);

/* Whether MPI lets a rank have threads beside the one that calls it. Not collective. */
bool cluster_allows_threads(void);

/* In place of cluster_all_to_all on words, of which no message has more than `most_words`. */
void cluster_exchange(const Cluster *cluster, const skewbench_exchange *exchange, Messages send,
                      Messages receive, size_t most_words);
