/* Each round is a two-level all-to-all. A rank combines its messages for all the ranks of a host,
 * and sends them to one rank there, its relay. The relays then pass them on within their hosts.
 * With R ranks a host, the network carries one message in place of R, and a broadcast crosses each
 * link once.
 *
 * Ranks are given positions, host by host. A rank's relay on a host of R ranks is the one whose
 * position equals its own modulo R, so relays share the work evenly even if hosts differ in size.
 */
#include "mpi/exec/transfer.h"

/* A message is relayed with this header. */
typedef struct {
    int32_t from, to;
    uint32_t words, rows;
} Envelope;

enum { TO_ALL = -1, ENVELOPE_WORDS = sizeof(Envelope) / sizeof(uint64_t) };

_Static_assert(sizeof(Envelope) <= EXCHANGE_RELAY_HEADER_BYTES, "the budget reserves too little");

/* The transport's arrays, by rank. The first three are 1 for the ranks that are such, else 0. */
enum { OWN_RELAYS, RELAYED_FOR, NEIGHBOURS, RELAY_TO, IDENTITY, SCRATCH };

_Static_assert(SCRATCH + 4 <= EXCHANGE_TRANSPORT_ARRAYS, "a transfer has too few arrays");

/* Sets each rank's position, and the size of the host whose first rank it is. */
static void number_by_host(const Transfer *transfer, int *positions, int *sizes) {
    const Cluster *cluster = transfer->cluster;
    int *starts = transfer_array(transfer, SCRATCH + 2);
    for (int rank = 0; rank < cluster->size; rank++) {
        positions[rank] = sizes[cluster->link_of[rank]]++;
    }
    for (int rank = 0, start = 0; rank < cluster->size; start += sizes[rank++]) {
        starts[rank] = start;
        positions[rank] += starts[cluster->link_of[rank]];
    }
}

static void choose_relays(Transfer *transfer) {
    const Cluster *cluster = transfer->cluster;
    const int *host = cluster->link_of;
    int *positions = transfer_array(transfer, SCRATCH);
    int *sizes = transfer_array(transfer, SCRATCH + 1);
    int *relay_to = transfer_array(transfer, RELAY_TO);
    number_by_host(transfer, positions, sizes);
    for (int rank = 0; rank < cluster->size; rank++) {
        int distance = positions[rank] - positions[cluster->rank];
        bool is_relay = distance % sizes[host[rank]] == 0;
        transfer_array(transfer, OWN_RELAYS)[rank] = is_relay;
        transfer_array(transfer, RELAYED_FOR)[rank] = distance % sizes[host[cluster->rank]] == 0;
        transfer_array(transfer, NEIGHBOURS)[rank] = host[rank] == host[cluster->rank];
        transfer_array(transfer, IDENTITY)[rank] = rank;
        relay_to[host[rank]] = is_relay ? rank : relay_to[host[rank]];
    }
    for (int rank = 0; rank < cluster->size; rank++) {
        relay_to[rank] = relay_to[host[rank]];
    }
}

static unsigned announce(Transfer *transfer, unsigned state) {
    return cluster_or_flags(transfer->cluster, state);
}

/* Messages in their envelopes, end to end. */
typedef struct {
    uint64_t *start, *end;
} Envelopes;

static size_t envelope_words(const uint64_t *at) {
    return ENVELOPE_WORDS + ((const Envelope *)at)->words;
}

/* One of the two levels. It sends from the first relay buffer, and receives in the second. */
typedef struct {
    const Transfer *transfer;
    int *receivers, *senders; /* 1 for each rank that is one */
    Messages send, receive;
} Hop;

static Hop hop_open(const Transfer *transfer, size_t receivers, size_t senders) {
    int *counts = transfer_array(transfer, SCRATCH);
    memset(counts, 0, 4 * (size_t)transfer->cluster->size * sizeof *counts);
    char *buffers = transfer->relay_buffers;
    return (Hop){transfer,
                 transfer_array(transfer, receivers),
                 transfer_array(transfer, senders),
                 {buffers, counts, transfer_array(transfer, SCRATCH + 1)},
                 {buffers + exchange_relay_bytes(transfer->shape),
                  transfer_array(transfer, SCRATCH + 2), transfer_array(transfer, SCRATCH + 3)}};
}

/* Sets the offsets from the counts, and returns the total. */
static int lay_out(const Hop *hop, Messages messages) {
    int total = 0;
    for (int rank = 0; rank < hop->transfer->cluster->size; total += messages.counts[rank++]) {
        messages.offsets[rank] = total;
    }
    return total;
}

/* Lays out the counted messages, and empties them again for hop_append. */
static void hop_reserve(const Hop *hop) {
    lay_out(hop, hop->send);
    memset(hop->send.counts, 0, (size_t)hop->transfer->cluster->size * sizeof(int));
}

static void hop_append(const Hop *hop, int rank, const void *words, size_t count) {
    memcpy((uint64_t *)hop->send.items + hop->send.offsets[rank] + hop->send.counts[rank], words,
           count * sizeof(uint64_t));
    hop->send.counts[rank] += (int)count;
}

/* Makes what has been appended for rank 0 the message for every receiver. */
static void hop_address_all(const Hop *hop) {
    int words = hop->send.counts[0];
    for (int rank = 0; rank < hop->transfer->cluster->size; rank++) {
        hop->send.counts[rank] = hop->receivers[rank] * words;
    }
}

/* Only the ranks that exchange messages tell each other their sizes. */
static Envelopes hop_send(const Hop *hop) {
    const Cluster *cluster = hop->transfer->cluster;
    int *identity = transfer_array(hop->transfer, IDENTITY);
    cluster_all_to_all(cluster, (Messages){hop->send.counts, hop->receivers, identity},
                       (Messages){hop->receive.counts, hop->senders, identity}, sizeof(int));
    int words = lay_out(hop, hop->receive);
    cluster_all_to_all(cluster, hop->send, hop->receive, sizeof(uint64_t));
    return (Envelopes){hop->receive.items, (uint64_t *)hop->receive.items + words};
}

/* Appends this round's message for `peer` to those for `relay`. */
static void enclose(const Hop *hop, int relay, int peer, int to) {
    const Transfer *transfer = hop->transfer;
    const Messages *own = &transfer->current.send;
    Envelope envelope = {transfer->cluster->rank, to, (uint32_t)own->counts[peer],
                         (uint32_t)transfer->send_rows[peer]};
    if (envelope.words) {
        hop_append(hop, relay, &envelope, ENVELOPE_WORDS);
        hop_append(hop, relay, (uint64_t *)own->items + own->offsets[peer], envelope.words);
    }
}

static Envelopes send_to_relays(const Transfer *transfer) {
    const Cluster *cluster = transfer->cluster;
    const int *relay_to = transfer_array(transfer, RELAY_TO);
    Hop hop = hop_open(transfer, OWN_RELAYS, RELAYED_FOR);
    if (transfer->shape.is_broadcast) {
        enclose(&hop, 0, (cluster->rank + 1) % cluster->size, TO_ALL);
        hop_address_all(&hop);
        return hop_send(&hop);
    }
    for (int peer = 0; peer < cluster->size; peer++) {
        hop.send.counts[relay_to[peer]] += ENVELOPE_WORDS + transfer->current.send.counts[peer];
    }
    hop_reserve(&hop);
    for (int peer = 0; peer < cluster->size; peer++) {
        enclose(&hop, relay_to[peer], peer, peer);
    }
    return hop_send(&hop);
}

static Envelopes pass_on(const Transfer *transfer, Envelopes relayed) {
    Hop hop = hop_open(transfer, NEIGHBOURS, NEIGHBOURS);
    if (transfer->shape.is_broadcast) {
        hop_append(&hop, 0, relayed.start, (size_t)(relayed.end - relayed.start));
        hop_address_all(&hop);
        return hop_send(&hop);
    }
    for (const uint64_t *at = relayed.start; at < relayed.end; at += envelope_words(at)) {
        hop.send.counts[((const Envelope *)at)->to] += (int)envelope_words(at);
    }
    hop_reserve(&hop);
    for (const uint64_t *at = relayed.start; at < relayed.end; at += envelope_words(at)) {
        hop_append(&hop, ((const Envelope *)at)->to, at, envelope_words(at));
    }
    return hop_send(&hop);
}

static Arrivals move(Transfer *transfer) {
    Envelopes arrived = pass_on(transfer, send_to_relays(transfer));
    char *inbox = transfer->current.receive.items;
    Arrivals arrivals = {inbox, inbox, 0};
    for (const uint64_t *at = arrived.start; at < arrived.end; at += envelope_words(at)) {
        const Envelope *envelope = (const Envelope *)at;
        if (envelope->from != transfer->cluster->rank) { /* its own broadcast comes back */
            arrivals.end = mempcpy(arrivals.end, envelope + 1, envelope->words * sizeof(uint64_t));
            arrivals.rows += envelope->rows;
        }
    }
    return arrivals;
}

const TransportFunctions transport_by_host = {choose_relays, announce, move};
