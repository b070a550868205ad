/* Assigns the buckets of the hash range to nodes so that their weights are balanced. */
#pragma once

#include <stdint.h>

/* A grid's cell weighs this fraction of a node's even share, so that an error in one key's
 * estimated weight has little effect on any node. */
static const double CELL_SHARE = 1.0 / 32;

/* A key's rows may stay in place if broadcasting their partners adds at most this fraction to
 * the key's weight. */
static const double STAYING_OVERHEAD = 1.0 / 16;

/* Returns each bucket's node, or NULL if plain hashing is already even enough. Each node starts
 * with BUCKETS_PER_NODE buckets and keeps as many as it can, because rows that are stored by the
 * join key then need not move. `node_weights` has each node's other load. A
 * node keeps its buckets up to `tolerance` above the mean, as a fraction of it. */
uint32_t *packing_place_buckets(const double *node_weights, const double *bucket_weights,
                                uint32_t nodes, double tolerance);
