/* Chooses a processor for each thread of each rank on a host. It only computes, so it can be tested
 * on described machines. */
#pragma once

#include "kernels/base/machine.h"

#include <hwloc.h>

/* How many threads `rank` should run: its part of the cores that it may use. `allowed` has the
 * processors of each of the host's ranks. */
int cores_default_threads(hwloc_topology_t topology, const hwloc_const_cpuset_t *allowed, int ranks,
                          int rank);

/* Fills cpus[rank * threads + thread] with operating-system processor numbers. A free core goes
 * before a hyperthread, and subject to that a rank stays on one NUMA node. */
void cores_choose(hwloc_topology_t topology, const hwloc_const_cpuset_t *allowed, int ranks,
                  int threads, int *cpus);

/* The core that holds a processor; the processor itself where hwloc knows no cores. */
hwloc_obj_t cores_holding(hwloc_topology_t topology, int cpu);

/* How many cores have a processor in the set. */
int cores_in(hwloc_topology_t topology, hwloc_const_cpuset_t set);

/* The caches of `rank`, given all the host's threads. */
Machine cores_machine(hwloc_topology_t topology, const int *cpus, int ranks, int threads, int rank);
