/* Starts a rank's threads and pins them where cores.c says. */
#pragma once

#include "kernels/base/machine.h"
#include "mpi/comm/cluster.h"

#include <hwloc.h>

enum { MAX_THREADS = 1024 };

typedef struct {
    hwloc_topology_t topology;
    hwloc_cpuset_t allowed; /* what the launcher and the cgroup gave this rank */
    uint64_t quota;  /* the processors' worth of time that the cgroup gives the host's ranks */
    Machine machine; /* the minimum over all ranks, which must size their work identically */
    int *cpus;       /* per thread */
    /* the most threads per processor, or per processor of quota, on any host */
    double threads_per_core;
    bool shares_processors;     /* threads_per_core is above 1 */
    bool places_memory;         /* no policy was given from outside, as by numactl */
    hwloc_nodeset_t numa_nodes; /* those of the rank's threads */
} Pinning;

/* Reads the topology, before any thread is pinned. */
Pinning pinning_open(void);
void pinning_close(Pinning *pinning);

/* May be called again with other counts. Zero threads means OMP_NUM_THREADS, or else a thread for
 * each of the rank's cores, within its part of the quota. Warns when threads must share.
 * Collective. */
void pinning_apply(Pinning *pinning, const Cluster *cluster, int threads);

/* numa.c: a rank whose threads span NUMA nodes interleaves its memory over them, because any thread
 * may read a hash table, a partition or a received row. Stored rows are the exception. */

/* Sets the policy of the calling thread. */
void numa_interleave(const Pinning *pinning);

/* Moves each thread's share of an array to that thread's node. A scan starts each thread on its own
 * share (kernels/base/morsels.h). */
void numa_place_shares(const Pinning *pinning, const void *items, size_t count, size_t size);

/* cores.c: chooses a processor for each thread of each rank on a host. It only computes, so it can
 * be tested on described machines. */

/* How many threads `rank` should run: its part of the cores that it may use. `allowed` has the
 * processors of each of the host's ranks. */
int cores_default_threads(hwloc_topology_t topology, const hwloc_const_cpuset_t *allowed, int ranks,
                          int rank);

/* Fills cpus[rank * threads + thread] with operating-system processor numbers. A free core goes
 * before a hyperthread, and subject to that a rank stays in its own subtree of the topology. */
void cores_choose(hwloc_topology_t topology, const hwloc_const_cpuset_t *allowed, int ranks,
                  int threads, int *cpus);

/* The core that holds a processor; the processor itself where hwloc knows no cores. */
hwloc_obj_t cores_holding(hwloc_topology_t topology, int cpu);

/* The operating system's number of the NUMA node that is local to a processor. */
int cores_numa_node(hwloc_topology_t topology, int cpu);

/* How many cores have a processor in the set. */
int cores_in(hwloc_topology_t topology, hwloc_const_cpuset_t set);

/* The caches of `rank`, given all the host's threads. */
Machine cores_machine(hwloc_topology_t topology, const int *cpus, int ranks, int threads, int rank);
