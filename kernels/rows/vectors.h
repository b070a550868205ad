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

/* For whoever reads `count` words of a column. If it is a scan's, its next vector follows it in
 * memory. Each column is read in a burst of its own, which is too short for the hardware
 * prefetcher, and a core drops the prefetches of all columns at once. Inlining is forced because
 * GCC drops a call to a function that only prefetches. */
static inline __attribute__((always_inline)) void vector_prefetch_next(const Word *column,
                                                                       size_t count) {
    enum { LINE_WORDS = 8 };
    for (size_t i = 0; count >= VECTOR_ROWS / LINE_WORDS && i < VECTOR_ROWS; i += LINE_WORDS) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        __builtin_prefetch((const void *)((uintptr_t)column + (VECTOR_ROWS + i) * sizeof(Word)));
    }
}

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

static inline void vector_fill(Word *words, size_t count, Word word) {
    for (size_t i = 0; i < count; i++) {
        words[i] = word;
    }
}

/* Copies the listed rows of a column. */
static inline void vector_gather(const Word *column, const uint32_t *listed, size_t count,
                                 Word *restrict words) {
    vector_prefetch_next(column, count);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        words[i] = column[listed[i]];
    }
}

/* Writes each listed row to its place, as `width` consecutive words. */
static inline void vectors_scatter(Vectors vectors, size_t width, const uint32_t *listed,
                                   size_t count, Word *const *places) {
    for (size_t word = 0; word < width; word++) {
        const Word *column = vectors.columns[word];
        vector_prefetch_next(column, count);
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            places[i][word] = column[listed[i]];
        }
    }
}

/* The same for places that lie end to end. The lines after them, which the next call will write,
 * may be in another core's cache, and so are prefetched. */
static inline void vectors_to_rows(Vectors vectors, size_t width, const uint32_t *listed,
                                   size_t count, Word *restrict rows) {
    for (size_t word = 0; word < width; word++) {
        const Word *column = vectors.columns[word];
        vector_prefetch_next(column, count);
        for (size_t i = 0; i < count; i += 8) {
            __builtin_prefetch(rows + (width + word) * count + i, 1);
        }
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            rows[i * width + word] = column[listed[i]];
        }
    }
}

/* Where one thread puts together the vectors that it pushes. */
typedef struct {
    _Alignas(64) const Word **columns;
    Vector *vectors;
} VectorBuffer;

/* The listed rows of the first `width` columns. */
static inline Vectors vectors_select(Vectors vectors, size_t width, const uint32_t *listed,
                                     size_t count, const VectorBuffer *buffer) {
    for (size_t word = 0; word < width; word++) {
        vector_gather(vectors.columns[word], listed, count, buffer->vectors[word]);
        buffer->columns[word] = buffer->vectors[word];
    }
    return (Vectors){buffer->columns, count};
}

/* From rows of `width` words that lie end to end. */
static inline Vectors vectors_of_rows(const Word *rows, size_t width, size_t count,
                                      const VectorBuffer *buffer) {
    for (size_t word = 0; word < width; word++) {
        Word *restrict column = buffer->vectors[word];
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            column[i] = rows[i * width + word];
        }
        buffer->columns[word] = column;
    }
    return (Vectors){buffer->columns, count};
}

/* Lists every row of a vector. */
static inline void vector_list_all(uint32_t *listed, size_t count) {
    for (uint32_t i = 0; i < count; i++) {
        listed[i] = i;
    }
}
