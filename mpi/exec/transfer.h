/* One round of an exchange on the wire: packets grouped by rank go out, and those that come in land
 * in the depot, where they stay. */
#pragma once

#include "kernels/rows/scatter.h"
#include "mpi/comm/cluster.h"

/* What each rank tells each other before the packets follow. */
typedef struct {
    int packets;
    int has_more;
} Notice;

typedef struct {
    const Cluster *cluster;
    int peers_per_call;
    Parcels send; /* the caller sets the counts and offsets, in packets, for each round */
    Parcels receive;
    int *call_counts[2];
    Notice *notices[2];
} Transfer;

Transfer transfer_open(const Cluster *cluster, int peers_per_call, Arena *scratch);
size_t transfer_bytes(int ranks);

/* Returns whether any rank has more to send. Collective. */
bool transfer_round(Transfer *transfer, Slab packets, bool has_more, Depot *depot);
