#include "mpi/exec/oversized.h"

#include "kernels/base/memory.h"

#include <stdlib.h>

OversizedRow *oversized_next(OversizedRow *rows, size_t threads) {
    for (size_t thread = 0; thread < threads; thread++) {
        if (rows[thread].tuple) {
            return &rows[thread];
        }
    }
    return NULL;
}

/* An offer has a sender's rank in its high half, and the bytes of its row in the low half. */
static const uint64_t NO_OFFER = UINT64_MAX;

/* For each node, the lowest of all ranks' offers to it. The caller frees them. */
static uint64_t *choose_offers(const Cluster *cluster, bool to_all, const OversizedRow *row) {
    uint64_t *offers = memory_new((size_t)cluster->size, sizeof *offers);
    for (uint32_t node = 0; node < (uint32_t)cluster->size; node++) {
        offers[node] = row && (to_all || row->node == node)
                           ? (uint64_t)cluster->rank << 32 | tuple_bytes(row->tuple)
                           : NO_OFFER;
    }
    cluster_min(cluster, offers, (size_t)cluster->size);
    return offers;
}

void oversized_send(const Cluster *cluster, ExchangeShape shape, OversizedRow *row,
                    Arrivals *arrivals, Traffic *traffic) {
    size_t ranks = (size_t)cluster->size;
    uint64_t *offers = choose_offers(cluster, shape.is_broadcast, row);
    size_t length_bytes = shape.segments ? sizeof(uint64_t) : 0; /* it is a segment of its own */
    int *offsets = memory_new(3 * ranks, sizeof *offsets);
    Messages send = {row ? (void *)row->tuple : offers, offsets + ranks, offsets};
    Messages receive = {arrivals->end + length_bytes, offsets + 2 * ranks, offsets};
    for (int to = 0; to < cluster->size; to++) {
        int from = (int)(offers[to] >> 32);
        uint32_t bytes = (uint32_t)offers[to];
        if (row && from == cluster->rank && to != from) {
            send.counts[to] = (int)bytes;
            transfer_count_sent(cluster, traffic, to, bytes);
            row->tuple = NULL;
        } else if (offers[to] != NO_OFFER && to == cluster->rank && to != from) {
            receive.counts[from] = (int)bytes;
            traffic->bytes_received += bytes;
            memcpy(arrivals->end, &(uint64_t){bytes}, length_bytes);
            arrivals->end += length_bytes + bytes;
            arrivals->rows++;
        }
    }
    cluster_all_to_all(cluster, send, receive, 1);
    free(offsets);
    free(offers);
}
