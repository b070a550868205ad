/* A consumer that keeps the rows it is given, cut into partitions.
 *
 * Its memory is a function of what it holds, not of which thread brought it, so it repeats from run
 * to run and can be predicted. */
#pragma once

#include "kernels/base/machine.h"
#include "kernels/rows/scatter.h"

/* An amount of rows, and of the tuples that are kept with them: the small ones, and those that came
 * from other ranks. The rest stay where they are stored. */
typedef struct {
    uint64_t rows, tuple_bytes;
} RowVolume;

typedef struct {
    int threads;
    ScatterShape scatter;
} PartitionerShape;

typedef struct {
    PartitionerShape shape;
    PageArena *pages;
    Scatter *scatters; /* one per thread */
    ArenaMark start;
    size_t first_page, end_page; /* its places in the depot */
    atomic_size_t lasting_bytes; /* of the tuples copied by partitioner_consumer */
    const Partition *partitions; /* once it is closed */
} Partitioner;

/* For about `bytes` of rows, whose tuples have about `width`; 0 for narrow rows. */
PartitionerShape partitioner_shape(const Machine *machine, uint32_t partitions, uint64_t bytes,
                                   size_t width);

/* Of some memory, what rows and tuples can use. The rest goes on the ends of packets. */
static inline uint64_t partitioner_usable(PartitionerShape shape, uint64_t bytes) {
    return shape.scatter.has_tuples ? bytes / 15 * 14 : bytes;
}

/* What a row adds to partitioner_bytes at most, besides its tuple. */
enum { PARTITIONED_ROW_BYTES = sizeof(Row) + 1 };

/* What a closed hold has of its depot. */
uint64_t partitioner_bytes(PartitionerShape shape, RowVolume volume);

/* The most batches that its partitions have together. */
uint64_t partitioner_most_batches(PartitionerShape shape, uint64_t rows);

/* Nothing else may take from the depot until the hold is closed. */
void partitioner_open(Partitioner *partitioner, PageArena *pages, PartitionerShape shape);

/* For rows whose tuples last, and for rows whose tuples must all be copied. */
RowConsumer partitioner_consumer(Partitioner *partitioner);
RowConsumer partitioner_copying_consumer(Partitioner *partitioner);

/* Lists the packets of each partition. `volume` is all that it was given. */
void partitioner_close(Partitioner *partitioner, RowVolume volume);
