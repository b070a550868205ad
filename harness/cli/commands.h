/* The commands. Each gets its own name in argv[0], is collective, and returns the same status on
 * every rank; main prints the error, once. Those that need no ranks run without MPI, on a
 * cluster of one process. */
#pragma once

#include "mpi/comm/cluster.h"

typedef Status Command(const Cluster *cluster, int argc, char **argv, Error *error);

Command command_join, command_query, command_predict, command_inspect, command_generate,
    command_suite, command_compare, command_history, command_report, command_calibrate,
    command_placement;
