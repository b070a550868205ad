/* The commands. Each gets its own name in argv[0], is collective, and returns the same status on
 * every rank; main prints the error, once. */
#pragma once

#include "mpi/cluster.h"

typedef Status Command(const Cluster *cluster, int argc, char **argv, Error *error);
