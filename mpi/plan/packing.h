/* Deals the buckets of the hash range to nodes, by weight. */
#pragma once

#include <stdint.h>

/* A grid's cells are this part of a node's share, so no one error in a key's weight shows. */
static const double CELL_SHARE = 1.0 / 32;

/* A key's rows may stay if the copies that takes add no more than this to its weight. */
static const double STAYING_OVERHEAD = 1.0 / 16;

/* Returns each bucket's node, or NULL if hashing is already even enough. Each node has
 * BUCKETS_PER_NODE buckets of its own, and keeps as many as it can: rows stored by the join key are
 * there already. `node_weights` holds what the nodes carry besides, and is used up. */
uint32_t *packing_place_buckets(double *node_weights, const double *bucket_weights, uint32_t nodes);
