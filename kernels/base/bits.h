/* A set of small numbers, to which threads may add at the same time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline size_t bits_words(size_t count) {
    return (count + 63) / 64;
}

static inline bool bits_has(const uint64_t *words, size_t number) {
    return __atomic_load_n(&words[number / 64], __ATOMIC_RELAXED) >> (number % 64) & 1;
}

static inline void bits_add(uint64_t *words, size_t number) {
    uint64_t *word = &words[number / 64];
    if (!bits_has(words, number)) {
        __atomic_fetch_or(word, (uint64_t)1 << (number % 64), __ATOMIC_RELAXED);
    }
}
