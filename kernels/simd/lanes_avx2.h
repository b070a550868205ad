/* See lanes.h. */
#pragma once

#include "kernels/simd/buckets_avx2.h"

#define LOOPS_SYMBOL loops_avx2
#define LOOPS_NAME "avx2"

enum { LANES = 4 };
typedef uint64_t Lanes __attribute__((vector_size(32)));

typedef struct {
    Lanes first, second;
} TwoLanes;

INLINE Lanes multiply_low(Lanes a, Lanes b) {
    return (Lanes)_mm256_mul_epu32((__m256i)a, (__m256i)b);
}

/* A row and the next but one. */
INLINE __m256i alternate_rows(const Row *rows) {
    return _mm256_inserti128_si256(_mm256_castsi128_si256(_mm_loadu_si128((const __m128i *)rows)),
                                   _mm_loadu_si128((const __m128i *)(rows + 2)), 1);
}

INLINE Lanes keys_of(const Row *rows) {
    return (Lanes)_mm256_unpacklo_epi64(alternate_rows(rows), alternate_rows(rows + 1));
}

INLINE Lanes refs_of(const Row *rows) {
    return (Lanes)_mm256_unpackhi_epi64(alternate_rows(rows), alternate_rows(rows + 1));
}

INLINE Lanes load_first(const uint64_t *words, size_t count) {
    __m256i wanted =
        _mm256_cmpgt_epi64(_mm256_set1_epi64x((long long)count), _mm256_setr_epi64x(0, 1, 2, 3));
    return (Lanes)_mm256_maskload_epi64((const long long *)words, wanted);
}

INLINE TwoLanes gather_pairs(const uint64_t *addresses, size_t word) {
    __m256i even = alternate_pairs(addresses, word);
    __m256i odd = alternate_pairs(addresses + 1, word);
    return (TwoLanes){(Lanes)_mm256_unpacklo_epi64(even, odd),
                      (Lanes)_mm256_unpackhi_epi64(even, odd)};
}

INLINE uint64_t lanes_sum(Lanes lanes) {
    return quad_sum((__m256i)lanes);
}

INLINE unsigned zero_lanes(Lanes lanes) {
    return (unsigned)_mm256_movemask_pd((__m256d)(lanes == 0));
}

INLINE unsigned places_equal(const uint32_t *places, uint32_t wanted) {
    return (unsigned)_mm_movemask_ps((__m128)_mm_cmpeq_epi32(
        _mm_loadu_si128((const __m128i *)places), _mm_set1_epi32((int)wanted)));
}

INLINE size_t store_chosen(uint64_t *to, unsigned chosen, Lanes lanes) {
    /* By mask, the 32-bit lanes that bring the chosen ones to the front. */
    static const _Alignas(32) int32_t PACKINGS[16][8] = {{0},
                                                         {0, 1},
                                                         {2, 3},
                                                         {0, 1, 2, 3},
                                                         {4, 5},
                                                         {0, 1, 4, 5},
                                                         {2, 3, 4, 5},
                                                         {0, 1, 2, 3, 4, 5},
                                                         {6, 7},
                                                         {0, 1, 6, 7},
                                                         {2, 3, 6, 7},
                                                         {0, 1, 2, 3, 6, 7},
                                                         {4, 5, 6, 7},
                                                         {0, 1, 4, 5, 6, 7},
                                                         {2, 3, 4, 5, 6, 7},
                                                         {0, 1, 2, 3, 4, 5, 6, 7}};
    __m256i packing = _mm256_load_si256((const __m256i *)PACKINGS[chosen]);
    _mm256_storeu_si256((__m256i *)to, _mm256_permutevar8x32_epi32((__m256i)lanes, packing));
    return (size_t)__builtin_popcount(chosen);
}

INLINE size_t store_chosen_rows(Row *to, unsigned chosen, const Row *rows) {
    to[0] = rows[0];
    to[chosen & 1] = rows[1];
    to[__builtin_popcount(chosen & 3)] = rows[2];
    to[__builtin_popcount(chosen & 7)] = rows[3];
    return (size_t)__builtin_popcount(chosen);
}

INLINE Lanes find_lanes(const Bucket *buckets, const uint64_t *offsets, const Row *rows) {
    return (Lanes)find_four(buckets, offsets, rows);
}

INLINE void stream_line(void *to, const void *from) {
    _mm256_stream_si256((__m256i *)to, _mm256_loadu_si256((const __m256i *)from));
    _mm256_stream_si256((__m256i *)to + 1, _mm256_loadu_si256((const __m256i *)from + 1));
}
