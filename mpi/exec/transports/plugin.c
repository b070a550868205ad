/* Each round is one call of a plug-in's exchange. */
#include "mpi/comm/communicator.h"
#include "mpi/exec/transfer.h"
#include "mpi/plan/registry.h"

static Arrivals move(Transfer *transfer) {
    const Cluster *cluster = transfer->cluster;
    cluster_exchange(cluster, registry_exchange(cluster->registry, transfer->shape.transport),
                     transfer->current.send, transfer->current.receive,
                     exchange_message_bytes(transfer->shape) / sizeof(uint64_t));
    return transfer->current.arrivals;
}

const TransportFunctions transport_plugin = {.announce = transfer_swap_headers, .move = move};
