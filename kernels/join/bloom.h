/* A Bloom filter that keeps a key's four bits in one word, so a test is one memory access.
 * Filters of equal size are merged by OR-ing their words. */
#pragma once

#include "kernels/rows/batch.h"

/* At this size about one absent key in 30 gets through. A larger filter stops few more rows than
 * that, and is slower to merge and to test. */
enum { BLOOM_KEYS_PER_WORD = 8 };

typedef struct {
    uint64_t *words;
    uint32_t word_count;
} Bloom;

/* The approximate false-positive rate of a filter of this many keys. */
double bloom_false_share(double keys, uint32_t word_count);

/* Threads may add at the same time. */
void bloom_add(const Bloom *bloom, Batch batch);

/* Gives each row the bits that the filter lacks for it: zero if it may be there. */
void bloom_test(const Bloom *bloom, Batch batch, uint64_t *lacking);
