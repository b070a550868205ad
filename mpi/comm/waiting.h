/* How the rest of this folder waits for other ranks under the watchdog. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

/* Returns when all ranks of `comm` have come, however long one of them works first. A blocking
 * call that follows is therefore short, unless something is broken. */
void waiting_barrier(MPI_Comm comm);

/* The same, but asleep. */
void waiting_sleeping_barrier(MPI_Comm comm);

/* MPI_Wait for a collective on `comm`, however long another rank works first. */
void waiting_for(MPI_Request *request, MPI_Comm comm);

/* Call these around a blocking MPI call, during which no heartbeat can be received. */
void waiting_begin(void);
void waiting_end(MPI_Comm comm);

/* Clears away the heartbeats in flight, and ends MPI. */
void waiting_finalize(void);
