/* Writes a join's output rows as CSV. */
#pragma once

#include "mpi/exec/join.h"

/* Runs the join, and returns whether its answer was right. */
typedef bool JoinRunner(void *context, const JoinTaps *taps);

/* Runs the join twice, untimed: once to learn how long each rank's part of the file is, and once to
 * write it. Collective. */
Status output_rows_write(const Cluster *cluster, const char *path, JoinRunner *run, void *context,
                         Error *error);
