/* A round's calls are MPI_Ialltoallv, on double buffers. They run in the background, while the rank
 * consumes the rows of the round before and routes those of the next.
 *
 * Only one call runs at a time. With more, they compete for links, and the small messages of MPI's
 * own protocol wait in the same queues as the rows. Ranks reach a round's later calls at different
 * times. Those would get out of order with another transfer's, so a cluster has only one round in
 * flight. */
#include "mpi/exec/transfer.h"

enum { PIECE_WORDS = EXCHANGE_PIECE_BYTES / sizeof(uint64_t) };

/* Cuts the messages down to the piece that starts at `first`. */
static void cut_to_piece(Messages *messages, int *offsets, int first, int ranks) {
    for (int rank = 0; rank < ranks; rank++) {
        int left = messages->counts[rank] - first;
        messages->counts[rank] = left < 0 ? 0 : left < PIECE_WORDS ? left : PIECE_WORDS;
        offsets[rank] = messages->offsets[rank] + (left > 0 ? first : 0);
    }
    messages->offsets = offsets;
}

static void start_next_call(Flight *flight, const RoundMessages *round) {
    const Transfer *transfer = flight->transfer;
    const Cluster *cluster = transfer->cluster;
    if (flight->nearest >= cluster->size) {
        flight->nearest = 1;
        flight->sent_words += PIECE_WORDS;
    }
    if ((size_t)flight->sent_words * sizeof(uint64_t) >= exchange_message_bytes(transfer->shape)) {
        flight->transfer = NULL;
        return;
    }
    PeerMessages call = transfer_peer_messages(transfer, round, flight->nearest);
    cut_to_piece(&call.send, transfer_array(transfer, 2), flight->sent_words, cluster->size);
    cut_to_piece(&call.receive, transfer_array(transfer, 3), flight->sent_words, cluster->size);
    flight->call = cluster_start_all_to_all(cluster, call.send, call.receive);
    flight->nearest += transfer->shape.peers_per_call;
}

/* NULL if no round is in flight. Since it was started, it has become its transfer's `previous`. */
static Flight *flight_of(const Cluster *cluster) {
    return cluster->traffic && cluster->traffic->flight.transfer ? &cluster->traffic->flight : NULL;
}

void transfer_advance(const Cluster *cluster) {
    Flight *flight = flight_of(cluster);
    if (flight) {
        cluster_advance(&flight->call);
        if (!flight->call.is_active) {
            start_next_call(flight, &flight->transfer->previous);
        }
    }
}

void transfer_finish(const Cluster *cluster) {
    for (Flight *flight; (flight = flight_of(cluster));) {
        cluster_finish(cluster, &flight->call);
        start_next_call(flight, &flight->transfer->previous);
    }
}

static unsigned announce(Transfer *transfer, unsigned state) {
    transfer_finish(transfer->cluster);
    bool holds_rows = transfer->previous.arrivals.next != transfer->previous.arrivals.end;
    return transfer_swap_headers(transfer, state | (holds_rows ? RANK_IS_BUSY : 0));
}

static Arrivals move(Transfer *transfer) {
    Flight *flight = &transfer->cluster->traffic->flight;
    *flight = (Flight){transfer, .nearest = 1};
    start_next_call(flight, &transfer->current);
    return transfer->previous.arrivals;
}

const TransportFunctions transport_overlapped = {.announce = announce, .move = move};
