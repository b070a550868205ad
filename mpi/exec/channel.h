/* The buffers and rounds of an exchange, whatever its rows look like. Each thread appends bytes to
 * a slot for each other node. A round sends what the slots hold, and empties them.
 *
 * Each round starts with every rank announcing whether it has more rows, and whether it has room
 * for more. So all ranks make the same calls in the same order, and none can wait for a message
 * that is not coming. */
#pragma once

#include "mpi/exec/oversized.h"

/* Rows, or tuples, for one node. */
typedef struct {
    char *start, *next, *end;
    size_t tuples;
} SendSlot;

typedef struct Channel Channel;

/* Takes exchange_channel_bytes of the arena, and lasts as long as they do. The route is not local,
 * and must last too. */
Channel *channel_open(const Cluster *cluster, Arena *arena, ExchangeShape shape,
                      const Route *route);

/* A thread's slots, by node, with a spare one past the last. The rank's own has no room, except in
 * a broadcast, where it is the only one and goes to every other rank. */
SendSlot *channel_slots(const Channel *channel, size_t thread);

/* Where a thread puts a tuple that is wider than a slot. Fixed-width rows never are. */
OversizedRow *channel_oversized(const Channel *channel, size_t thread);

/* Lets a transfer in flight make progress. Any thread may call it for each batch of rows. */
void channel_advance(Channel *channel);

typedef struct {
    unsigned state;     /* this rank's, apart from the rows that the channel holds */
    Arrivals *arrivals; /* set if rows were moved */
    Traffic *traffic;   /* is added to */
    /* Optional: every thread calls it once, and all but the main one do so during the transfer. */
    void (*meanwhile)(void *context);
    void *context;
} Round;

/* Returns the OR of all ranks' states, in which a rank with rows in its channel is busy. Rows move
 * only if that is RANK_IS_BUSY alone, and 0 means that all have arrived. Collective. */
unsigned channel_round(Channel *channel, Round round);
