/* Starts a rank's threads and pins them where cores.h says. */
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
    bool shares_processors; /* threads_per_core is above 1 */
} Pinning;

/* Reads the topology, before any thread is pinned. */
Pinning pinning_open(void);
void pinning_close(Pinning *pinning);

/* May be called again with other counts. Zero threads means OMP_NUM_THREADS, or else a thread for
 * each of the rank's cores, within its part of the quota. Warns when threads must share.
 * Collective. */
void pinning_apply(Pinning *pinning, const Cluster *cluster, int threads);
