#include "mpi/exec/transfer.h"

#include "kernels/base/numbers.h"

#include <string.h>

enum { OUT, IN, INT_ARRAYS = 6 };

size_t transfer_bytes(int ranks) {
    return round_up((size_t)ranks * (INT_ARRAYS * sizeof(int) + 2 * sizeof(Notice)),
                    ARENA_ALIGNMENT);
}

Transfer transfer_open(const Cluster *cluster, int peers_per_call, Arena *scratch) {
    size_t ranks = (size_t)cluster->size;
    int *ints = arena_take_zeroed(scratch, transfer_bytes(cluster->size), 1);
    Notice *notices = (Notice *)(ints + INT_ARRAYS * ranks);
    return (Transfer){.cluster = cluster,
                      .peers_per_call = peers_per_call,
                      .send = {NULL, ints, ints + ranks},
                      .receive = {NULL, ints + 2 * ranks, ints + 3 * ranks},
                      .call_counts = {ints + 4 * ranks, ints + 5 * ranks},
                      .notices = {notices, notices + ranks}};
}

/* Lays out what will arrive, and returns whether any rank has more. */
static bool trade_notices(Transfer *transfer, bool has_more, size_t *arriving) {
    const Cluster *cluster = transfer->cluster;
    for (int rank = 0; rank < cluster->size; rank++) {
        transfer->notices[OUT][rank] = (Notice){transfer->send.counts[rank], has_more};
    }
    cluster_transpose(cluster, transfer->notices[OUT], transfer->notices[IN], sizeof(Notice));
    for (int rank = 0; rank < cluster->size; rank++) {
        Notice notice = transfer->notices[IN][rank];
        transfer->receive.counts[rank] = notice.packets;
        transfer->receive.offsets[rank] = (int)*arriving;
        *arriving += (size_t)notice.packets;
        has_more |= notice.has_more != 0;
    }
    return has_more;
}

/* Sends to the ranks from `nearest` places on around the ring, and so receives from as far back.
 * With one peer a call, no link has two senders competing for it. */
static void call_peers(const Transfer *transfer, int nearest) {
    const Cluster *cluster = transfer->cluster;
    Parcels send = {transfer->send.items, transfer->call_counts[OUT], transfer->send.offsets};
    Parcels receive = {transfer->receive.items, transfer->call_counts[IN],
                       transfer->receive.offsets};
    memset(send.counts, 0, (size_t)cluster->size * sizeof(int));
    memset(receive.counts, 0, (size_t)cluster->size * sizeof(int));
    for (int step = nearest; step < cluster->size && step - nearest < transfer->peers_per_call;
         step++) {
        int to = (cluster->rank + step) % cluster->size;
        int from = (cluster->rank - step + cluster->size) % cluster->size;
        send.counts[to] = transfer->send.counts[to];
        receive.counts[from] = transfer->receive.counts[from];
    }
    cluster_all_to_all(cluster, send, receive, PACKET_BYTES);
}

bool transfer_round(Transfer *transfer, Slab packets, bool has_more, Depot *depot) {
    size_t arriving = 0;
    has_more = trade_notices(transfer, has_more, &arriving);
    Slab landed = depot_take(depot, arriving);
    transfer->send.items = packets.tags;
    transfer->receive.items = landed.tags;
    cluster_all_to_all(transfer->cluster, transfer->send, transfer->receive, sizeof(Tag));
    transfer->send.items = packets.packets;
    transfer->receive.items = landed.packets;
    for (int nearest = 1; nearest < transfer->cluster->size; nearest += transfer->peers_per_call) {
        call_peers(transfer, nearest);
    }
    return has_more;
}
