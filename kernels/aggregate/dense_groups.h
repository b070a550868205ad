/* Aggregation by direct indexing (a perfect hash), for keys that can take few values, such as
 * dictionary codes and surrogate keys. There is a slot for every possible group, so a row
 * is never hashed, compared or spilled. */
#pragma once

#include "kernels/aggregate/grouper.h"

typedef struct DenseGroups DenseGroups;

/* The bytes that the slots take; 0 if the shape's key ranges allow too many groups to be
 * worthwhile for `expected_rows`. */
size_t dense_groups_bytes(const GroupShape *shape, int threads, uint64_t expected_rows);

/* NULL if dense slots are not worthwhile, or the pool cannot spare them. The other functions
 * work like a grouper's. */
DenseGroups *dense_groups_open(const GroupShape *shape, Pool *pool, int threads,
                               uint64_t expected_rows);
VectorConsumer dense_groups_consumer(DenseGroups *groups);
Grouped dense_groups_finish(DenseGroups *groups, VectorConsumer consumer);
