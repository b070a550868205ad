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
    Machine machine; /* the least of all ranks, as they must cut their work alike */
    int *cpus;       /* per thread */
    double
        threads_per_core; /* the most threads to a processor, or to one of the quota, on any host */
    bool shares_processors; /* that is above 1 */
} Pinning;

/* Reads the topology, before any thread is pinned. */
Pinning pinning_open(void);
void pinning_close(Pinning *pinning);

/* May be called again with other counts. Zero threads means OMP_NUM_THREADS, or else a thread for
 * each of the rank's cores, within its part of the quota. Warns when threads must share.
 * Collective. */
void pinning_apply(Pinning *pinning, const Cluster *cluster, int threads);
