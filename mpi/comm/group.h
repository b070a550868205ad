/* The communicators behind a Cluster, and calls on them that the watchdog sees. For this folder
 * alone. */
#pragma once

#include "mpi/comm/communicator.h"
#include "mpi/comm/waiting.h"

typedef struct Communicator {
    MPI_Comm comm;
    MPI_Comm background; /* a duplicate, for calls that need not be in order with the others */
    const skewbench_exchange *exchange; /* the plug-in's that ran last, and its state */
    void *exchange_state;
} Communicator;

/* Without MPI there is one process and no call to make. */
#define WATCHED(cluster, call)                                                                     \
    ((cluster)->group ? (waiting_begin(), (void)(call), waiting_end((cluster)->group->comm))       \
                      : (void)0)
#define TOGETHER(cluster, call) (group_meet(cluster), WATCHED(cluster, call))

/* Waits until all ranks have come to a collective call. */
void group_meet(const Cluster *cluster);

/* Frees the state of the plug-in's exchange, if it has any. */
void group_close_exchange(Communicator *group);
