/* A query's rows move between operators as vectors: a short array of words for each column. */
#pragma once

#include "kernels/base/hash.h"
#include "kernels/rows/batch.h"
#include "kernels/rows/word.h"

enum { VECTOR_ROWS = MOST_PAIRS };

/* At most VECTOR_ROWS rows. The producer and the consumer have agreed on the columns. */
typedef struct {
    const Word *const *columns;
    size_t count;
} Vectors;

/* Called by many threads at once. What the vectors point to lasts until it returns. */
typedef struct {
    void (*take)(void *context, Vectors vectors);
    void *context;
} VectorConsumer;

static inline void vectors_push(VectorConsumer consumer, Vectors vectors) {
    if (vectors.count) {
        consumer.take(consumer.context, vectors);
    }
}

/* The key by which a row is placed and joined is its first word, with each further one folded in.
 * Only the key of a single word is exact. */
static inline uint64_t key_fold(uint64_t key, Word word, uint64_t salt) {
    return hash_mix(key + salt) + (uint64_t)word;
}
