/* The commands. Each gets its own name in argv[0], is collective, and returns the same status on
 * every rank; main prints the error, once. Some are given a cluster of the first rank alone. */
#pragma once

#include "mpi/comm/cluster.h"

typedef Status Command(const Cluster *cluster, int argc, char **argv, Error *error);

Command command_join, command_predict, command_inspect, command_generate, command_suite,
    command_compare, command_report, command_placement;
