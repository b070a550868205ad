/* How much memory a rank has, and how much it uses, as Linux tells it. */
#pragma once

#include "mpi/comm/cluster.h"

/* Call it before any thread starts. */
void host_memory_start(void);

/* The bytes of address space that `ulimit -v` and `ulimit -d` leave; UINT64_MAX without them. */
uint64_t host_memory_address_room(void);

/* The bytes that this process could still take: the host's available memory, or less under a limit
 * of a cgroup or of its address space. `root` goes before /proc and /sys, and is "" outside tests.
 */
uint64_t host_memory_available(const char *root);

/* The least that any rank has, when each host's available memory is split among its ranks with a
 * tenth held back for MPI and the system. Collective. */
uint64_t host_memory_share(const Cluster *cluster);

/* The same, for working memory whose addresses are all reserved at once. Under a limit on addresses
 * it leaves more, for DuckDB, the result and all else that is allocated meanwhile. Collective. */
uint64_t host_memory_to_reserve(const Cluster *cluster);

/* Starts a new peak, and returns the resident bytes now. Ask for the peak before freeing what was
 * measured. */
uint64_t host_memory_reset_peak(void);
uint64_t host_memory_peak(void);
