/* Samples the shards that a rank holds. A draw is a sampled row, and a key's hits are its draws. */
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

/* The position of the row that is sampled from a run of `stride` rows. */
static inline uint64_t sample_place(uint64_t salt, uint64_t stride, uint64_t run) {
    return run * stride + hash_mix(salt + run) % stride;
}

/* Estimates a key's rows. A single hit shows only that the key exists, so it is not scaled by
 * the stride. */
static inline double sample_rows(uint64_t hits, uint64_t stride) {
    return hits > 1 || stride == 1 ? (double)hits * (double)stride : 1;
}

/* Stratified sampling: adds one keyed row from each run of `stride` rows of each shard, at a
 * position that depends only on the seed and the node. With `sketched`, a sketch summarises each
 * shard's draws. An unordered table is scanned instead, and one row in `stride` is chosen by its
 * id. */
void sample_draw(Sample *sample, const Table *table, Side side, uint64_t stride, uint64_t seed,
                 bool sketched);
