/* Merges rows whose keys can take few values, as codes and surrogate keys do. Each thread has a
 * slot for every possible group, so a row is neither hashed nor compared, and never spilled. */
#pragma once

#include "kernels/aggregate/grouper.h"

typedef struct DenseGroups DenseGroups;

/* What they take; 0 if the shape's ranges allow too many groups for `expected_rows` to pay for. */
size_t dense_groups_bytes(const GroupShape *shape, int threads, uint64_t expected_rows);

/* NULL if they do not pay, or the pool cannot spare them. Otherwise all is as for a grouper. */
DenseGroups *dense_groups_open(const GroupShape *shape, Pool *pool, int threads,
                               uint64_t expected_rows);
VectorConsumer dense_groups_consumer(DenseGroups *groups);
Grouped dense_groups_finish(DenseGroups *groups, VectorConsumer consumer);
