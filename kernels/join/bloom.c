#include "kernels/join/bloom.h"

#include "kernels/simd/loops.h"

#include <math.h>
#include <omp.h>

double bloom_false_share(double keys, uint32_t word_count) {
    double set = 4 * keys / (4 * keys + 48.0 * fmax(word_count, 1));
    return set * set * set * set;
}

void bloom_add(const Bloom *bloom, Batch batch) {
    LINE_ALIGNED uint64_t words[BATCH_ROOM];
    LINE_ALIGNED uint64_t bits[BATCH_ROOM];
    uint64_t *filter = bloom->words;
    loops->mark_bloom(batch, bloom->word_count, words, bits);
    if (omp_get_num_threads() == 1) {
        for (size_t i = 0; i < batch.count; i++) {
            prefetch_stream(batch.ahead + i);
            filter[words[i]] |= bits[i];
        }
        return;
    }
    for (size_t i = 0; i < batch.count; i++) {
        __builtin_prefetch(&filter[words[i]], 1);
    }
    for (size_t i = 0; i < batch.count; i++) {
        /* Reading first avoids contention for a hot key's word. */
        if (~__atomic_load_n(&filter[words[i]], __ATOMIC_RELAXED) & bits[i]) {
            __atomic_fetch_or(&filter[words[i]], bits[i], __ATOMIC_RELAXED);
        }
    }
}

void bloom_test(const Bloom *bloom, Batch batch, uint64_t *lacking) {
    loops->test_bloom(batch, bloom->words, bloom->word_count, lacking);
}
