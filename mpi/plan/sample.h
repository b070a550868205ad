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

static inline uint64_t sample_salt(uint64_t seed, const Table *table, uint32_t shard, Side side) {
    return hash_seeded(seed, 2 * ((uint64_t)table->first_node + shard) + side);
}

/* The row that is drawn from a run of `stride` rows. */
static inline uint64_t sample_place(uint64_t salt, uint64_t stride, uint64_t run) {
    return run * stride + hash_mix(salt + run) % stride;
}

/* A single hit shows that the key exists, not that it has a stride's worth of rows. */
static inline double sample_rows(uint64_t hits, uint64_t stride) {
    return hits > 1 || stride == 1 ? (double)hits * (double)stride : 1;
}

/* Adds one keyed row from each run of `stride` rows of each shard, at a place that depends on the
 * seed and the node alone. With `sketched`, each shard's draws are summed up by a sketch. An
 * unordered table is scanned instead, and one row in `stride` is drawn by its id. */
void sample_draw(Sample *sample, const Table *table, Side side, uint64_t stride, uint64_t seed,
                 bool sketched);
