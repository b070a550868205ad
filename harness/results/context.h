/* What is needed to repeat a result: the build, the hosts and the command. */
#pragma once

#include "harness/host/pinning.h"

#include <jansson.h>

/* Keeps the program's command line for context_describe. */
void context_remember_command(int argc, char **argv);

/* Returns the description on the first rank. Collective. */
json_t *context_describe(const Cluster *cluster, const Pinning *pinning);

/* The version, the commit, the compiler and the MPI library. */
json_t *context_of_build(void);
