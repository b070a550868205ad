/* A Bloom filter that keeps a key's four bits in one word, so a test is one memory access.
 * Filters of equal size are merged by OR-ing their words. */
#pragma once

#include "kernels/rows/partitions.h"

/* At this size about one absent key in 200 gets through. */
enum { BLOOM_KEYS_PER_WORD = 4 };

typedef struct {
    uint64_t *words;
    uint32_t word_count;
} Bloom;

/* Both take at most BATCH_ROWS rows. Threads may add at the same time. */
void bloom_add(const Bloom *bloom, Piece piece);
void bloom_test(const Bloom *bloom, Piece piece, bool *passes);
