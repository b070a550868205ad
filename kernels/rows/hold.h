/* A consumer that keeps the rows it is given, cut into partitions.
 *
 * Its memory is a function of what it holds, not of which thread brought it, so it repeats from run
 * to run and can be predicted. */
#pragma once

#include "kernels/base/machine.h"
#include "kernels/rows/scatter.h"

/* An amount of rows. Only tuples that came from other ranks are kept; the rest stay where they
 * are stored. */
typedef struct {
    uint64_t rows, tuple_bytes;
} Intake;

typedef struct {
    int threads;
    uint32_t partitions, stage_rows;
    size_t slab_packets;
} HoldShape;

typedef struct {
    HoldShape shape;
    Depot *depot;
    Scatter *scatters;               /* one per thread */
    size_t start;                    /* the arena's `used` before this */
    size_t first_packet, end_packet; /* its places in the depot */
    const Partition *partitions;     /* once it is closed */
} Hold;

/* For about `bytes` of rows. */
HoldShape hold_shape(const Machine *machine, uint32_t partitions, uint64_t bytes);

/* What a row adds to hold_bytes at most, besides its tuple. */
enum { HOLD_ROW_BYTES = sizeof(Row) + 1 };

/* What a closed hold has of its depot. */
uint64_t hold_bytes(HoldShape shape, Intake intake);

/* How far from hold_first_row its rows may lie, in rows. */
uint64_t hold_span(HoldShape shape, uint64_t rows);

static inline const Row *hold_first_row(const Hold *hold) {
    return depot_rows(hold->depot) + hold->first_packet * PACKET_ROWS;
}

/* Nothing else may take from the depot until the hold is closed. */
void hold_open(Hold *hold, Depot *depot, HoldShape shape);

/* For rows whose tuples last, and for rows whose tuples lie end to end and must be copied. */
RowConsumer hold_consumer(Hold *hold);
RowConsumer hold_copying_consumer(Hold *hold);

/* Lists the packets of each partition. `intake` is all that it was given. */
void hold_close(Hold *hold, Intake intake);
