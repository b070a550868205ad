#include "mpi/exec/transfer.h"

#include "kernels/base/numbers.h"

#include <string.h>

enum { OUT, IN, INT_ARRAYS = 7 };

_Static_assert(INT_ARRAYS * sizeof(int) + 2 * sizeof(RoundHeader) <= EXCHANGE_PEER_BYTES,
               "the budget reserves too little");

static uint64_t *watched_bytes_to;

void transfer_watch(uint64_t *bytes_to) {
    watched_bytes_to = bytes_to;
}

Transfer transfer_open(const Cluster *cluster, int peers_per_call, Arena *arena) {
    size_t ranks = (size_t)cluster->size;
    int *ints = arena_take_zeroed(arena, exchange_transfer_bytes((uint32_t)ranks), 1);
    RoundHeader *headers = (RoundHeader *)(ints + INT_ARRAYS * ranks);
    return (Transfer){.cluster = cluster,
                      .peers_per_call = peers_per_call,
                      .send = {NULL, ints, ints + ranks},
                      .send_rows = ints + 2 * ranks,
                      .receive = {NULL, ints + 3 * ranks, ints + 4 * ranks},
                      .call_counts = {ints + 5 * ranks, ints + 6 * ranks},
                      .headers = {headers, headers + ranks}};
}

unsigned transfer_announce(Transfer *transfer, unsigned state) {
    const Cluster *cluster = transfer->cluster;
    for (int rank = 0; rank < cluster->size; rank++) {
        transfer->headers[OUT][rank] =
            (RoundHeader){(uint32_t)transfer->send.counts[rank],
                          (uint32_t)transfer->send_rows[rank] & 0x3fffffff, state & 3};
    }
    cluster_transpose(cluster, transfer->headers[OUT], transfer->headers[IN], sizeof(RoundHeader));
    for (int rank = 0; rank < cluster->size; rank++) {
        state |= transfer->headers[IN][rank].state;
    }
    return state;
}

/* Sends to the ranks that are `nearest` or more places ahead, wrapping around, and receives from
 * those as far behind. With one peer per call, no two senders compete for a link. */
static void call_peers(const Transfer *transfer, int nearest) {
    const Cluster *cluster = transfer->cluster;
    Messages send = {transfer->send.items, transfer->call_counts[OUT], transfer->send.offsets};
    Messages receive = {transfer->receive.items, transfer->call_counts[IN],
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
    cluster_all_to_all(cluster, send, receive, sizeof(uint64_t));
}

Transferred transfer_rows(Transfer *transfer, void *inbox) {
    Transferred done = {0};
    transfer->receive.items = inbox;
    for (int rank = 0; rank < transfer->cluster->size; rank++) {
        RoundHeader in = transfer->headers[IN][rank];
        transfer->receive.counts[rank] = (int)in.words;
        transfer->receive.offsets[rank] = (int)(done.bytes_received / sizeof(uint64_t));
        done.rows += in.rows;
        done.bytes_received += in.words * sizeof(uint64_t);
        done.bytes_sent += transfer->headers[OUT][rank].words * sizeof(uint64_t);
        done.largest_message =
            max_u64(done.largest_message, transfer->headers[OUT][rank].words * sizeof(uint64_t));
    }
    for (int rank = 0; watched_bytes_to && rank < transfer->cluster->size; rank++) {
        watched_bytes_to[rank] += transfer->headers[OUT][rank].words * sizeof(uint64_t);
    }
    for (int nearest = 1; nearest < transfer->cluster->size; nearest += transfer->peers_per_call) {
        call_peers(transfer, nearest);
    }
    return done;
}
