#include "kernels/join/bloom.h"

#include "kernels/simd/loops.h"

/* Prefetches a whole batch of words before the caller waits for the first. */
static void find_marks(const Bloom *bloom, Piece piece, uint32_t *words, uint64_t *bits) {
    loops->mark_bloom(piece.rows, piece.count, bloom->word_count, words, bits);
    for (size_t i = 0; i < piece.count; i++) {
        __builtin_prefetch(&bloom->words[words[i]]);
    }
}

void bloom_add(const Bloom *bloom, Piece piece) {
    uint32_t words[BATCH_ROWS];
    uint64_t bits[BATCH_ROWS];
    find_marks(bloom, piece, words, bits);
    for (size_t i = 0; i < piece.count; i++) {
        /* Looking first keeps threads from fighting over a hot key's word. */
        if (~__atomic_load_n(&bloom->words[words[i]], __ATOMIC_RELAXED) & bits[i]) {
            __atomic_fetch_or(&bloom->words[words[i]], bits[i], __ATOMIC_RELAXED);
        }
    }
}

void bloom_test(const Bloom *bloom, Piece piece, bool *passes) {
    uint32_t words[BATCH_ROWS];
    uint64_t bits[BATCH_ROWS];
    find_marks(bloom, piece, words, bits);
    const uint64_t *filter = bloom->words;
    for (size_t i = 0; i < piece.count; i++) {
        __builtin_prefetch(piece.ahead + i);
        passes[i] = (filter[words[i]] & bits[i]) == bits[i];
    }
}
