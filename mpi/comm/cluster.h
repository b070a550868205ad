/* The ranks of a job and their collective operations. All communication goes through this
 * header. Unless it says otherwise, each function is collective, and must be called by the
 * rank's main thread. */
#pragma once

#include "kernels/base/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A non-blocking call. Zeroed, it is one that has finished. */
typedef struct {
    uint64_t request; /* the bytes of an MPI_Request */
    bool is_active;
} PendingCall;

/* The round that mpi/exec/transports/overlapped.c has in flight. */
typedef struct {
    const struct Transfer *transfer; /* NULL if there is none */
    int nearest, sent_words;         /* its next call's first peer, and place in their messages */
    PendingCall call;
} Flight;

/* What changes as a rank sends. No two clusters share it, apart from a host's view. */
typedef struct {
    /* A running count of the bytes that this rank has handed MPI for other ranks, in every call
     * below. Those of a broadcast or a gather count once for each rank that gets them, and a
     * reduction over n ranks counts 2(n - 1)/n of its values: in sum, what a bandwidth-optimal
     * algorithm sends. */
    uint64_t wire_bytes;
    uint64_t *bytes_to; /* optional: per rank, the bytes of rows that exchanges have sent it */
    Flight flight;
    /* Whether to check the messages of a plug-in's exchange, and whether that found a bad one. */
    bool checks_messages, saw_bad_message;
} ClusterTraffic;

typedef struct {
    struct Communicator *group; /* NULL in a process that has not started MPI */
    int rank, size;
    struct Communicator *host_group; /* the ranks that share this rank's cores and memory */
    int host_rank, host_size;
    int link_sharers;        /* the ranks behind this rank's link; `host_size`, unless emulated */
    bool shares_memory;      /* no message crosses a network */
    int *link_of;            /* per rank, the first rank behind the same link; NULL if not known */
    ClusterTraffic *traffic; /* NULL without MPI */
    const struct skewbench_registry *registry; /* optional: has the exchanges of plug-ins */
    /* Optional: runs before each collective call, and need not return (library/recovery.h). */
    void (*checkpoint)(void);
} Cluster;

/* Set, to a description, when the hosts are namespaces of one machine. MPI then takes them for
 * separate hosts, but they must still split that machine's cores and memory. */
#define EMULATION_VARIABLE "SKEWBENCH_EMULATED_CLUSTER"

/* A block from memory_new that its receiver frees. */
typedef struct {
    void *data;
    size_t size;
} Bytes;

/* Starts MPI and returns all its ranks; cluster_stop ends it. */
Cluster cluster_start(int *argc, char ***argv);
void cluster_stop(Cluster *world);

/* Fails unless MPI lets a rank have threads beside the one that calls it. */
Status cluster_check_threads(const Cluster *world, Error *error);

/* A cluster of this process alone, which needs no MPI. It may be stopped, and need not be. */
Cluster cluster_alone(void);

/* This process as the first of `size` simulated ranks that all behave as it does. What it sends
 * to a rank comes back from that rank, a sum is multiplied by `size`, and only this rank
 * contributes to a gather. A join then has the CPU cost of one rank of a real cluster, without
 * the links. It needs no MPI either. */
Cluster cluster_mirrored(int size);

/* Not collective. */
static inline uint64_t cluster_wire_bytes(const Cluster *cluster) {
    return cluster->traffic ? cluster->traffic->wire_bytes : 0;
}

/* Ends the whole job from one rank. Not collective. */
_Noreturn void cluster_abort(Status status);

/* Each makes a cluster, of the first `size` ranks or of those behind the first `hosts` links, and
 * tells whether this rank is in it. Its members close it. */
bool cluster_first_ranks(const Cluster *cluster, int size, Cluster *subset);
bool cluster_first_hosts(const Cluster *cluster, int hosts, Cluster *subset);
void cluster_close(Cluster *cluster);

/* The ranks on this rank's host, as a view that needs no closing. Not collective. */
Cluster cluster_host(const Cluster *cluster);

/* If any rank has failed, gives every rank the error of the first that has. */
Status cluster_agree(const Cluster *cluster, Error *error);

void cluster_barrier(const Cluster *cluster);

/* A barrier for ranks with nothing to do: they sleep, and leave their cores to those that work. */
void cluster_sleeping_barrier(const Cluster *cluster);

void cluster_broadcast(const Cluster *cluster, void *data, size_t size, int root);

/* Each replaces `values`, element by element, with the result over all ranks. */
void cluster_sum(const Cluster *cluster, uint64_t *values, size_t count);
void cluster_min(const Cluster *cluster, uint64_t *values, size_t count);
void cluster_max(const Cluster *cluster, uint64_t *values, size_t count);
void cluster_or(const Cluster *cluster, uint64_t *values, size_t count);

bool cluster_all_equal(const Cluster *cluster, uint64_t value);
double cluster_slowest(const Cluster *cluster, double seconds);

/* MPI's clock, in seconds, which under a simulator is the simulated one; and a sleep by it. Not
 * collective. */
double cluster_clock(void);
void cluster_sleep(double seconds);

/* Every rank's bytes, joined in rank order, for all. For summaries: under 2 GiB in total. */
Bytes cluster_gather_all(const Cluster *cluster, const void *data, size_t size);

/* For ranges laid end to end in rank order from `*end`: returns where this rank's starts, and moves
 * `*end` past them all. */
uint64_t cluster_take_range(const Cluster *cluster, uint64_t length, uint64_t *end);

/* Sends `size` bytes to each rank from consecutive places in `send`, and receives likewise. This
 * and the next need no barrier for the watchdog, so an exchange can afford one in every round. */
void cluster_transpose(const Cluster *cluster, const void *send, void *receive, size_t size);
unsigned cluster_or_flags(const Cluster *cluster, unsigned flags);

/* One direction of an all-to-all: per rank, a count of items and their offset in `items`. */
typedef struct {
    void *items;
    int *counts;
    int *offsets;
} Messages;

/* MPI_Alltoallv on items of `item_size` bytes, and nothing else, since this is the call that is
 * being measured. The watchdog receives no heartbeats during it. If a rank may have worked for
 * long since the last call in this header, call cluster_barrier first. */
void cluster_all_to_all(const Cluster *cluster, Messages send, Messages receive, size_t item_size);

/* MPI_Ialltoallv on 8-byte words. The messages and their arrays must last until it has finished.
 * All ranks start these calls in the same order, but other collectives may come between them on one
 * rank and not on another. */
PendingCall cluster_start_all_to_all(const Cluster *cluster, Messages send, Messages receive);

/* Most MPI libraries move data only while they are called, so call this now and then. Not
 * collective. */
void cluster_advance(PendingCall *call);
void cluster_finish(const Cluster *cluster, PendingCall *call);

/* Sends counts[r] items to each rank r from consecutive places in `items`, and returns what arrives
 * in rank order. `counts_from`, unless NULL, gets the count from each rank. Callers work in slices:
 * no rank may send or receive 2^31 items in one call. */
Bytes cluster_shuffle(const Cluster *cluster, const void *items, size_t item_size,
                      const size_t *counts, size_t *counts_from);

/* Like cluster_shuffle for items in any order: item i goes to ranks[i]. Items from one rank arrive
 * in the order they had. */
Bytes cluster_send_to_ranks(const Cluster *cluster, const void *items, size_t item_size,
                            size_t count, const uint32_t *ranks);

/* watchdog.c: ends the job when no rank makes progress. A cut link or a hung host would otherwise
 * leave MPI waiting for ever. */

/* Collective over all ranks; cluster_stop ends it. `on_stall` is called on another thread, where
 * MPI is forbidden, and must end the process. */
void watchdog_start(unsigned seconds, void (*on_stall)(unsigned seconds));
