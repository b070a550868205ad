/* How much memory a rank has, and how much it uses, as Linux tells it. */
#pragma once

#include "mpi/comm/cluster.h"

/* The bytes that this process could still take: the host's available memory, or less if a cgroup
 * above it has a limit. `root` goes before /proc and /sys, and is "" outside tests. */
uint64_t host_memory_available(const char *root);

/* The least that any rank has, when each host's available memory is split among its ranks with a
 * tenth held back for MPI and the system. Collective. */
uint64_t host_memory_share(const Cluster *cluster);

/* Starts a new peak, and returns the resident bytes now. Ask for the peak before freeing what was
 * measured. */
uint64_t host_memory_reset_peak(void);
uint64_t host_memory_peak(void);
