/* See lanes.h. */
#pragma once

#include "kernels/simd/buckets_avx2.h"

#define LOOPS_SYMBOL loops_avx512
#define LOOPS_NAME "avx512"

enum { LANES = 8 };
typedef uint64_t Lanes __attribute__((vector_size(64)));

typedef struct {
    Lanes first, second;
} TwoLanes;

INLINE Lanes multiply_low(Lanes a, Lanes b) {
    return (Lanes)_mm512_mul_epu32((__m512i)a, (__m512i)b);
}

INLINE Lanes words_of(const Row *rows, __m512i words) {
    return (Lanes)_mm512_permutex2var_epi64(_mm512_loadu_si512(rows), words,
                                            _mm512_loadu_si512(rows + 4));
}

INLINE Lanes keys_of(const Row *rows) {
    return words_of(rows, _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14));
}

INLINE Lanes refs_of(const Row *rows) {
    return words_of(rows, _mm512_setr_epi64(1, 3, 5, 7, 9, 11, 13, 15));
}

INLINE Lanes load_first(const uint64_t *words, size_t count) {
    return (Lanes)_mm512_maskz_loadu_epi64((__mmask8)_bzhi_u32(0xff, (unsigned)count), words);
}

INLINE __m512i joined(__m256i low, __m256i high) {
    return _mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
}

INLINE TwoLanes gather_pairs(const uint64_t *addresses, size_t word) {
    __m512i even = joined(alternate_pairs(addresses, word), alternate_pairs(addresses + 4, word));
    __m512i odd =
        joined(alternate_pairs(addresses + 1, word), alternate_pairs(addresses + 5, word));
    return (TwoLanes){(Lanes)_mm512_unpacklo_epi64(even, odd),
                      (Lanes)_mm512_unpackhi_epi64(even, odd)};
}

INLINE uint64_t lanes_sum(Lanes lanes) {
    return quad_sum(_mm256_add_epi64(_mm512_castsi512_si256((__m512i)lanes),
                                     _mm512_extracti64x4_epi64((__m512i)lanes, 1)));
}

INLINE unsigned zero_lanes(Lanes lanes) {
    return _mm512_testn_epi64_mask((__m512i)lanes, (__m512i)lanes);
}

INLINE unsigned places_equal(const uint32_t *places, uint32_t wanted) {
    return _mm256_cmpeq_epi32_mask(_mm256_loadu_si256((const __m256i *)places),
                                   _mm256_set1_epi32((int)wanted));
}

INLINE size_t store_chosen(uint64_t *to, unsigned chosen, Lanes lanes) {
    _mm512_storeu_si512(
        to, _mm512_mask_compress_epi64((__m512i)lanes, (__mmask8)chosen, (__m512i)lanes));
    return (size_t)__builtin_popcount(chosen);
}

INLINE size_t store_chosen_rows(Row *to, unsigned chosen, const Row *rows) {
    static const uint8_t DOUBLED[16] = {0x00, 0x03, 0x0c, 0x0f, 0x30, 0x33, 0x3c, 0x3f,
                                        0xc0, 0xc3, 0xcc, 0xcf, 0xf0, 0xf3, 0xfc, 0xff};
    store_chosen((uint64_t *)to, DOUBLED[chosen & 15], (Lanes)_mm512_loadu_si512(rows));
    store_chosen((uint64_t *)(to + __builtin_popcount(chosen & 15)), DOUBLED[chosen >> 4],
                 (Lanes)_mm512_loadu_si512(rows + 4));
    return (size_t)__builtin_popcount(chosen);
}

INLINE Lanes find_lanes(const Bucket *buckets, const uint64_t *offsets, const Row *rows) {
    return (Lanes)joined(find_four(buckets, offsets, rows),
                         find_four(buckets, offsets + 4, rows + 4));
}

INLINE void stream_line(void *to, const void *from) {
    _mm512_stream_si512(to, _mm512_loadu_si512(from));
}
