#include "kernels/bloom.h"

typedef struct {
    uint64_t *word;
    uint64_t bits;
} Mark;

/* Prefetches a whole batch of words before the caller waits for the first. */
static void find_marks(const Bloom *bloom, Piece piece, Mark *marks) {
    for (size_t i = 0; i < piece.count; i++) {
        uint64_t hash = hash_mix(piece.rows[i].key);
        marks[i].word = &bloom->words[hash_pick(hash, bloom->word_count)];
        marks[i].bits = (uint64_t)1 << (hash & 63) | (uint64_t)1 << (hash >> 6 & 63) |
                        (uint64_t)1 << (hash >> 12 & 63) | (uint64_t)1 << (hash >> 18 & 63);
        __builtin_prefetch(marks[i].word);
    }
}

void bloom_add(const Bloom *bloom, Piece piece) {
    Mark marks[BATCH_ROWS];
    find_marks(bloom, piece, marks);
    for (size_t i = 0; i < piece.count; i++) {
        /* Looking first keeps threads from fighting over a hot key's word. */
        if (~__atomic_load_n(marks[i].word, __ATOMIC_RELAXED) & marks[i].bits) {
            __atomic_fetch_or(marks[i].word, marks[i].bits, __ATOMIC_RELAXED);
        }
    }
}

void bloom_test(const Bloom *bloom, Piece piece, bool *passes) {
    Mark marks[BATCH_ROWS];
    find_marks(bloom, piece, marks);
    for (size_t i = 0; i < piece.count; i++) {
        passes[i] = (*marks[i].word & marks[i].bits) == marks[i].bits;
    }
}
