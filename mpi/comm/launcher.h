/* What can be known of MPI and of the program that launched this process without starting MPI. */
#pragma once

#include "kernels/base/status.h"

#include <stdbool.h>

/* Whether this is the first of the processes that an MPI's launcher started, or the only one. */
bool launcher_is_first(void);

/* Whether no launcher has left a trace, so that this process is the whole job. */
bool launcher_is_absent(void);

/* Under another MPI's launcher, each process takes itself for the whole job. Fails if the
 * launcher's count of processes is not MPI's `ranks`, with a message on the first process alone. */
Status launcher_check(int ranks, Error *error);

/* Whether the launcher is MPICH's, which has no flow control for standard input: it ends the job
 * when the pipe to the first rank is full, however fast that rank reads. */
bool launcher_drops_input(void);

typedef struct {
    char text[128];
} LibraryName;

/* Such as "Open MPI v4.1.4". */
LibraryName launcher_library(void);

/* How to make the launchers give each rank this many cores. The caller frees it. */
char *launcher_advise_cores(int cores);
