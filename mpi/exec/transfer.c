#include "mpi/exec/transfer.h"

#include "kernels/base/numbers.h"

/* Two rounds' counts and offsets in both directions, and `send_rows`. */
enum { ROUND_ARRAYS = 4, OWN_ARRAYS = 2 * ROUND_ARRAYS + 1 };

_Static_assert((OWN_ARRAYS + EXCHANGE_TRANSPORT_ARRAYS) * sizeof(int) + 2 * sizeof(RoundHeader) <=
                   EXCHANGE_PEER_BYTES,
               "the budget reserves too little");

/* A mirrored cluster only copies its messages, whatever the transport. */
static const TransportFunctions *functions_of(const Cluster *cluster, Transport transport) {
    static const TransportFunctions *const OWN[TRANSPORTS] = {
        [TRANSPORT_ALLTOALLV] = &transport_alltoallv,
        [TRANSPORT_OVERLAPPED] = &transport_overlapped,
        [TRANSPORT_BY_HOST] = &transport_by_host};
    if (!cluster->group || (transport == TRANSPORT_BY_HOST && !cluster->link_of)) {
        return &transport_alltoallv;
    }
    return transport < TRANSPORTS ? OWN[transport] : &transport_plugin;
}

uint64_t *transfer_watch(const Cluster *cluster, uint64_t *bytes_to) {
    if (!cluster->traffic) {
        return NULL;
    }
    uint64_t *before = cluster->traffic->bytes_to;
    cluster->traffic->bytes_to = bytes_to;
    return before;
}

void transfer_start_checks(const Cluster *cluster) {
    if (cluster->traffic) {
        cluster->traffic->checks_messages = true;
        cluster->traffic->saw_bad_message = false;
    }
}

bool transfer_finish_checks(const Cluster *cluster) {
    if (cluster->traffic) {
        cluster->traffic->checks_messages = false;
    }
    return !cluster->traffic || !cluster->traffic->saw_bad_message;
}

void transfer_count_sent(const Cluster *cluster, Traffic *traffic, int rank, uint64_t bytes) {
    traffic->bytes_sent += bytes;
    if (cluster->traffic && cluster->traffic->bytes_to) {
        cluster->traffic->bytes_to[rank] += bytes;
    }
}

static RoundMessages round_in(char *outbox, char *inbox, int *arrays, size_t ranks) {
    return (RoundMessages){{outbox, arrays, arrays + ranks},
                           {inbox, arrays + 2 * ranks, arrays + 3 * ranks},
                           .arrivals = {inbox, inbox, 0}};
}

Transfer transfer_open(const Cluster *cluster, ExchangeShape shape, Arena *arena, char *buffers) {
    size_t ranks = (size_t)cluster->size;
    RoundHeader *headers = arena_take_zeroed(arena, exchange_transfer_bytes(shape.nodes), 1);
    int *arrays = (int *)(headers + 2 * ranks);
    size_t inbox_bytes = shape.inbox_bytes + shape.oversized_bytes;
    char *last_outbox = buffers + (exchange_outboxes(shape) - 1) * exchange_outbox_bytes(shape);
    char *inbox = last_outbox + exchange_outbox_bytes(shape);
    char *last_inbox = inbox + (exchange_inboxes(shape) - 1) * inbox_bytes;
    Transfer transfer = {cluster,
                         functions_of(cluster, shape.transport),
                         shape,
                         round_in(buffers, inbox, arrays, ranks),
                         round_in(last_outbox, last_inbox, arrays + ROUND_ARRAYS * ranks, ranks),
                         .send_rows = arrays + (OWN_ARRAYS - 1) * ranks,
                         .headers_out = headers,
                         .headers_in = headers + ranks,
                         .arrays = arrays + OWN_ARRAYS * ranks,
                         .relay_buffers = last_inbox + inbox_bytes};
    if (transfer.transport->open) {
        transfer.transport->open(&transfer);
    }
    return transfer;
}

unsigned transfer_swap_headers(Transfer *transfer, unsigned state) {
    const Cluster *cluster = transfer->cluster;
    RoundMessages *round = &transfer->current;
    for (int rank = 0; rank < cluster->size; rank++) {
        transfer->headers_out[rank] =
            (RoundHeader){(uint32_t)round->send.counts[rank],
                          (uint32_t)transfer->send_rows[rank] & 0x1fffffff, state & 7};
    }
    cluster_transpose(cluster, transfer->headers_out, transfer->headers_in, sizeof(RoundHeader));
    size_t words = 0;
    uint64_t rows = 0;
    for (int rank = 0; rank < cluster->size; rank++) {
        RoundHeader header = transfer->headers_in[rank];
        round->receive.counts[rank] = (int)header.words;
        round->receive.offsets[rank] = (int)words;
        words += header.words;
        rows += header.rows;
        state |= header.state;
    }
    char *inbox = round->receive.items;
    round->arrivals = (Arrivals){inbox, inbox + words * sizeof(uint64_t), rows};
    return state;
}

PeerMessages transfer_peer_messages(const Transfer *transfer, const RoundMessages *round,
                                    int nearest) {
    const Cluster *cluster = transfer->cluster;
    PeerMessages call = {round->send, round->receive};
    call.send.counts = memset(transfer->arrays, 0, 2 * (size_t)cluster->size * sizeof(int));
    call.receive.counts = transfer_array(transfer, 1);
    for (int step = nearest;
         step < cluster->size && step - nearest < transfer->shape.peers_per_call; step++) {
        int to = (cluster->rank + step) % cluster->size;
        int from = (cluster->rank - step + cluster->size) % cluster->size;
        call.send.counts[to] = round->send.counts[to];
        call.receive.counts[from] = round->receive.counts[from];
    }
    return call;
}

unsigned transfer_announce(Transfer *transfer, unsigned state) {
    return transfer->transport->announce(transfer, state);
}

static void count_round(const Transfer *transfer, Traffic *traffic) {
    uint64_t before = traffic->bytes_sent;
    uint64_t largest = 0;
    for (int rank = 0; rank < transfer->cluster->size; rank++) {
        uint64_t bytes = (uint64_t)transfer->current.send.counts[rank] * sizeof(uint64_t);
        bytes -= bytes ? exchange_framing_bytes(transfer->shape) : 0;
        transfer_count_sent(transfer->cluster, traffic, rank, bytes);
        largest = max_u64(largest, bytes);
    }
    traffic->unfilled_bytes +=
        largest * (transfer->shape.nodes - 1) - (traffic->bytes_sent - before);
}

Arrivals transfer_rows(Transfer *transfer, Traffic *traffic) {
    count_round(transfer, traffic);
    Arrivals arrivals = transfer->transport->move(transfer);
    traffic->bytes_received += (uint64_t)(arrivals.end - arrivals.next);
    RoundMessages sent = transfer->current;
    transfer->current = transfer->previous;
    transfer->previous = sent;
    return arrivals;
}
