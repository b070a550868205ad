/* A consumer that materialises the rows that it is given, in radix partitions.
 *
 * Its memory depends only on the rows, and not on which thread delivered them, so it is the same
 * in every run and can be predicted. */
#pragma once

#include "kernels/base/machine.h"
#include "kernels/rows/scatter.h"
#include "kernels/rows/tuple.h"

/* A number of rows, and the bytes of the tuples that are copied with them: the small ones, and
 * those that came from other ranks. Other tuples stay where they are stored. */
typedef struct {
    uint64_t rows, tuple_bytes;
} RowVolume;

/* About how large one side of a join is. */
typedef struct {
    uint64_t rows;
    size_t width;  /* of a tuple; 0 for narrow rows */
    bool is_fixed; /* all tuples have that width */
} JoinSize;

/* The size of tuples that are partitioned whole, in place of their rows; or 0. */
static inline uint32_t join_size_fixed_bytes(JoinSize size) {
    return size.is_fixed && is_short_fixed_size(size.width) ? (uint32_t)size.width : 0;
}

typedef struct {
    int threads;
    ScatterShape scatter;
} PartitionerShape;

typedef struct {
    PartitionerShape shape;
    PageArena *pages;
    Scatter *scatters; /* one per thread */
    ArenaMark start;
    size_t origin;               /* the byte of the arena at which its pages start */
    const Partition *partitions; /* once it is closed */
} Partitioner;

/* For about this many rows at a time. */
PartitionerShape partitioner_shape(const Machine *machine, uint32_t partitions, JoinSize size);

/* How much of this memory rows and tuples can use. The rest is lost at the ends of pages. */
static inline uint64_t partitioner_usable(PartitionerShape shape, uint64_t bytes) {
    return shape.scatter.has_tuples ? bytes / 15 * 14 : bytes;
}

/* What a row adds to partitioner_bytes at most, besides its tuple. */
enum { PARTITIONED_ROW_BYTES = sizeof(Row) + 1 };

/* The bytes of the page arena that a closed partitioner occupies. */
uint64_t partitioner_bytes(PartitionerShape shape, RowVolume volume);

/* The most extents that its partitions have together. */
uint64_t partitioner_most_extents(PartitionerShape shape, uint64_t rows);

/* Nothing else may allocate from the page arena until the partitioner is closed. */
void partitioner_open(Partitioner *partitioner, PageArena *pages, PartitionerShape shape);

/* The first is for rows whose tuples stay valid, and the second for rows whose tuples must all
 * be copied. */
RowConsumer partitioner_consumer(Partitioner *partitioner);
RowConsumer partitioner_copying_consumer(Partitioner *partitioner);

/* The bytes of the tuples that the first of those has copied since the last call, during which it
 * took `rows`. */
uint64_t partitioner_copied_bytes(Partitioner *partitioner, uint64_t rows);

/* Lists the pages of each partition. `volume` is the total that the partitioner was given. */
void partitioner_close(Partitioner *partitioner, RowVolume volume);
