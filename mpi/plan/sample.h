/* Draws rows from the shards that a rank holds. */
#pragma once

#include "mpi/relation/table.h"

typedef struct {
    uint64_t key;
    uint32_t hits;
    uint16_t node;
    uint16_t side;
} Draw;

typedef struct {
    Draw *draws; /* grouped by side and node */
    size_t count, capacity;
} Sample;

/* Adds one keyed row from each run of `stride` rows of each shard, at a place that depends on the
 * seed and the node alone. With `sketched`, each shard's draws are summed up by a sketch. An
 * unordered table is scanned instead, and one row in `stride` is drawn by its id. */
void sample_draw(Sample *sample, const Table *table, Side side, uint64_t stride, uint64_t seed,
                 bool sketched);
