/* One thread's part in an exchange. It routes a share of the rows: those that stay go straight to
 * the consumer, and the others into a slot for their node. It pauses when a slot is full. */
#pragma once

#include "kernels/base/morsels.h"
#include "mpi/exec/channel.h"
#include "mpi/plan/route.h"

typedef struct Sender Sender;

/* What the senders of an exchange share. */
typedef struct {
    Route route;
    Partition source;
    Channel *channel; /* NULL if the route is local */
    RowConsumer own_rows;
    RowConsumer stopped; /* optional: takes the rows that the filter stops */
    Sender *senders;
    Morsels morsels; /* of the source's batches */
    bool scans_in_stripes;
} Sending;

struct Sender {
    _Alignas(64) const Sending *sending;
    size_t number;
    Morsel morsel;
    ScanOrder order;
    OversizedRow *oversized;
    SendSlot *slots;    /* one per node, and one more for the rows that are copied */
    uint64_t own_count; /* given to the consumer since the caller last cleared this */
    bool finished;

    Batch batch; /* the latest to be routed */
    Routed routed;
    size_t next_copied;
    uint32_t next_copy;
    Batch queue; /* routed rows; those before `next_row` are in their slots */
    size_t next_row;
    Row selected[BATCH_ROOM], copies[BATCH_ROWS], own[BATCH_ROOM];
};

void sender_open(Sender *sender, const Sending *sending);

/* Works until a slot is full, until another batch might bring `own_count` past `most_own_rows`, or
 * until it has finished. */
void sender_fill(Sender *sender, uint64_t most_own_rows);
