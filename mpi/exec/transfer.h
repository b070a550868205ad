/* The rounds of an exchange on the wire, under any transport. */
#pragma once

#include "mpi/comm/cluster.h"
#include "mpi/plan/cost/work.h"
#include "mpi/plan/memory/exchange_shape.h"

/* The state that a rank announces before a round. */
enum { RANK_IS_BUSY = 1, RANK_IS_FULL = 2, RANK_HAS_OVERSIZED = 4 };

/* Whether a round moves rows, given the OR of all ranks' states. */
static inline bool round_moves_rows(unsigned state) {
    return (state & (RANK_IS_BUSY | RANK_IS_FULL)) == RANK_IS_BUSY;
}

/* Rows that have arrived, end to end. They last until the next round. */
typedef struct {
    char *next, *end;
    uint64_t rows;
} Arrivals;

/* What each rank sends to every other before the rows. */
typedef struct {
    uint32_t words;
    uint32_t rows : 29, state : 3;
} RoundHeader;

/* One round's messages, in words. */
typedef struct {
    Messages send, receive;
    Arrivals arrivals;
} RoundMessages;

typedef struct Transfer {
    const Cluster *cluster;
    const struct TransportFunctions *transport;
    ExchangeShape shape;
    /* For each round, the caller fills `current.send` and `send_rows`. */
    RoundMessages current, previous;
    int *send_rows;
    RoundHeader *headers_out, *headers_in;
    int *arrays; /* for the transport: EXCHANGE_TRANSPORT_ARRAYS of one int per rank */
    char *relay_buffers;
} Transfer;

/* Takes exchange_transfer_bytes of the arena. `buffers` has exchange_buffer_bytes. */
Transfer transfer_open(const Cluster *cluster, ExchangeShape shape, Arena *arena, char *buffers);

/* Starts a round, and returns the OR of all ranks' states. Unless the round then moves rows, no
 * message is left in flight. Collective. */
unsigned transfer_announce(Transfer *transfer, unsigned state);

/* Sends what was announced, and adds to `traffic`. What it returns may be the rows of the round
 * before. Collective. */
Arrivals transfer_rows(Transfer *transfer, Traffic *traffic);

/* For the rank's round that is in flight, if any. The first lets it make progress, and the second,
 * which is collective, waits for it. */
void transfer_advance(const Cluster *cluster);
void transfer_finish(const Cluster *cluster);

/* Counts bytes that are sent to a rank by other means. */
void transfer_count_sent(const Cluster *cluster, Traffic *traffic, int rank, uint64_t bytes);

/* From now on, the cluster's transfers add what they send to a rank to that rank's entry. NULL ends
 * that. Returns the entries that were in use. */
uint64_t *transfer_watch(const Cluster *cluster, uint64_t *bytes_to);

/* Between these two, the messages of a plug-in's exchange are checked, and bad ones are sent again
 * by MPI_Alltoallv. The second returns whether all were good; if not, the checks go on. */
void transfer_start_checks(const Cluster *cluster);
bool transfer_finish_checks(const Cluster *cluster);

/* The rest is for the files of transports/. */

typedef struct TransportFunctions {
    void (*open)(Transfer *transfer); /* optional */
    unsigned (*announce)(Transfer *transfer, unsigned state);
    Arrivals (*move)(Transfer *transfer);
} TransportFunctions;

extern const TransportFunctions transport_alltoallv, transport_overlapped, transport_by_host,
    transport_plugin;

/* Announces a round by sending each rank a header, and lays out the messages that will arrive. */
unsigned transfer_swap_headers(Transfer *transfer, unsigned state);

/* The messages of one call. */
typedef struct {
    Messages send, receive;
} PeerMessages;

/* A round's messages to the ranks that are `nearest` or more places ahead, wrapping around, and
 * from those as far behind. With one peer per call, no two senders compete for a link. Their counts
 * are in the transport's first two arrays. */
PeerMessages transfer_peer_messages(const Transfer *transfer, const RoundMessages *round,
                                    int nearest);

static inline int *transfer_array(const Transfer *transfer, size_t number) {
    return transfer->arrays + number * (size_t)transfer->cluster->size;
}
