/* A query's rows move between operators as vectors: a short array of words for each column. */
#pragma once

#include "kernels/base/hash.h"
#include "kernels/rows/batch.h"
#include "kernels/rows/word.h"

enum { VECTOR_ROWS = MOST_PAIRS };

/* Room for one column. The extra line keeps neighbours out of each other's cache sets. */
typedef Word Vector[VECTOR_ROWS + 8];

/* If the slots take more bytes than this, those of a whole vector are prefetched before any is
 * used. The L2 cache allows far more loads in flight than a loop that waits for each. */
enum { CACHED_BYTES = 1 << 20 };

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

static const VectorConsumer VECTORS_IGNORED = {NULL, NULL};

static inline void vectors_push(VectorConsumer consumer, Vectors vectors) {
    if (vectors.count && consumer.take) {
        consumer.take(consumer.context, vectors);
    }
}

/* The key by which a row is placed and joined is its first word, with each further one folded in.
 * Only the key of a single word is exact. */
static inline uint64_t key_fold(uint64_t key, Word word, uint64_t salt) {
    return hash_mix(key + salt) + (uint64_t)word;
}

/* Each row's key from these columns; 0 if there are none. */
static inline void vectors_keys(Vectors vectors, const uint16_t *places, size_t count,
                                uint64_t salt, uint64_t *keys) {
    for (size_t i = 0; i < vectors.count; i++) {
        keys[i] = count ? (uint64_t)vectors.columns[places[0]][i] : 0;
    }
    for (size_t part = 1; part < count; part++) {
        const Word *words = vectors.columns[places[part]];
        for (size_t i = 0; i < vectors.count; i++) {
            keys[i] = key_fold(keys[i], words[i], salt);
        }
    }
}

static inline void vector_fill(Word *words, size_t count, Word word) {
    for (size_t i = 0; i < count; i++) {
        words[i] = word;
    }
}
