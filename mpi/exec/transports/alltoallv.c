/* Each round is one or more blocking calls of MPI_Alltoallv. */
#include "mpi/exec/transfer.h"

static Arrivals move(Transfer *transfer) {
    for (int nearest = 1; nearest < transfer->cluster->size;
         nearest += transfer->shape.peers_per_call) {
        PeerMessages call = transfer_peer_messages(transfer, &transfer->current, nearest);
        cluster_all_to_all(transfer->cluster, call.send, call.receive, sizeof(uint64_t));
    }
    return transfer->current.arrivals;
}

const TransportFunctions transport_alltoallv = {.announce = transfer_swap_headers, .move = move};
