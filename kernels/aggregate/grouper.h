/* Merges the rows that a rank's threads bring into one row for each group. */
#pragma once

#include "kernels/aggregate/group_table.h"
#include "kernels/base/machine.h"

typedef struct Grouper Grouper;

/* The shape must last, and have at least one word. `expected_rows` is only a hint. NULL if the pool
 * refuses; later refusals lose rows, and show in the pool. */
Grouper *grouper_open(const GroupShape *shape, Pool *pool, const Machine *machine,
                      uint64_t expected_rows);

/* How many groups a thread merges in a cache of this size. */
size_t grouper_cache_groups(const GroupShape *shape, size_t bytes);

/* Takes a vector for each word of the shape. */
VectorConsumer grouper_consumer(Grouper *grouper);

typedef struct {
    size_t bytes;                /* about the most that it took */
    uint64_t rows, spilled_rows; /* that came; and that went through the partitions */
    bool has_overflowed;         /* a STATE_SUM has, so the groups are wrong */
} Grouped;

/* Pushes the groups to the consumer, on all threads, and frees the grouper. */
Grouped grouper_finish(Grouper *grouper, VectorConsumer consumer);
