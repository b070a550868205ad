/* One round of an exchange on the wire. */
#pragma once

#include "mpi/comm/cluster.h"
#include "mpi/plan/memory/exchange_shape.h"

/* What each rank sends to every other before the rows. */
typedef struct {
    uint32_t words;
    uint32_t rows : 30, state : 2;
} RoundHeader;

typedef struct {
    const Cluster *cluster;
    int peers_per_call;
    Messages send; /* the caller sets the items, counts and offsets, in words, for each round */
    int *send_rows;
    Messages receive;
    int *call_counts[2];
    RoundHeader *headers[2];
} Transfer;

Transfer transfer_open(const Cluster *cluster, int peers_per_call, Arena *arena);

/* Tells every rank what is coming, and returns the OR of all ranks' states. Collective. */
unsigned transfer_announce(Transfer *transfer, unsigned state);

typedef struct {
    uint64_t rows, bytes_sent, bytes_received;
    uint64_t largest_message; /* of those sent, in bytes */
} Transferred;

/* Sends what was announced. What arrives lies end to end in `inbox`. Collective. */
Transferred transfer_rows(Transfer *transfer, void *inbox);

/* From now on, every transfer adds what it sends to a rank to that rank's entry. NULL ends that. */
void transfer_watch(uint64_t *bytes_to);
