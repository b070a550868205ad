/* Measures the bandwidth of a host's memory, as STREAM's copy does. */
#pragma once

#include "kernels/base/machine.h"
#include "mpi/comm/cluster.h"

/* The bytes per second that one rank reads and writes while all threads of all ranks copy. Takes at
 * most `most_bytes` of memory. Collective. */
double bandwidth_measure(const Cluster *cluster, const Machine *machine, uint64_t most_bytes);
