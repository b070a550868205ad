/* Each node draws a sample and sends every drawn key to the rank that its hash names. That rank
 * adds up the key's hits, and only the frequent keys are then shared with all. A rank's work thus
 * stays the same as ranks are added, although the whole sample grows with them. */
#pragma once

#include "kernels/base/key_index.h"
#include "mpi/plan/sampling/sample.h"

/* A key's hits on one side. `squares` sums the square of its hits on each node. */
typedef struct {
    uint64_t squares;
    uint32_t hits, hits_on_node;
    uint16_t node;
} Hits;

typedef struct {
    uint64_t key;
    Hits sides[SIDES];
} KeyHits;

typedef struct {
    KeyIndex index;
    KeyHits *items;
    size_t capacity;
} KeyHitTable;

/* The hits of the keys that this rank owns. */
typedef struct {
    uint64_t strides[SIDES];
    KeyHitTable tallies;
    size_t listed; /* how many of them, the first, the user has listed; or KEY_ABSENT */
    size_t bytes;
} TalliedSample;

/* Draws a sample with the given strides, into empty tallies, and notes its size in `statistics`.
 * Collective. */
void tally_sample(const Cluster *cluster, const Table tables[SIDES], const SamplingSpec *sampling,
                  TalliedSample *sample, Statistics *statistics);

void tally_free(KeyHitTable *tallies);
