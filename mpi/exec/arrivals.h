/* Divides the rows that a round has delivered among a rank's threads, without a lock. */
#pragma once

#include "mpi/exec/transfer.h"

/* Starts zeroed, with no rows. */
typedef struct {
    _Atomic(char *) next;
    char *end;
    size_t short_bytes; /* of a Row, or of short tuples of one size; otherwise 0 */
    size_t claim_bytes; /* that a thread takes at a time; 0 for a segment */
} ArrivalQueue;

/* The bytes of the arrivals that give their segments' lengths. */
size_t arrivals_framing_bytes(Arrivals arrivals, ExchangeShape shape);

void arrivals_queue(ArrivalQueue *queue, Arrivals arrivals, ExchangeShape shape,
                    const Route *route);

/* The rows that a thread has claimed and not yet read. Starts zeroed. */
typedef struct {
    char *next, *end;
} ClaimedRows;

/* The calling thread's next rows, which may be listed in `space`. An empty batch is the end. */
Batch arrivals_next(ArrivalQueue *queue, ClaimedRows *claimed, Row *space);
