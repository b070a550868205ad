/* A bucket's keys are one 256-bit vector, under AVX-512 too. See lanes.h. */
#pragma once

#include <immintrin.h>

INLINE uint64_t quad_sum(__m256i quad) {
    __m128i pair = _mm_add_epi64(_mm256_castsi256_si128(quad), _mm256_extracti128_si256(quad, 1));
    return (uint64_t)_mm_cvtsi128_si64(_mm_add_epi64(pair, _mm_unpackhi_epi64(pair, pair)));
}

/* Two words from the first address, and two from the next but one. */
INLINE __m256i alternate_pairs(const uint64_t *addresses, size_t word) {
    const __m128i *first = (const __m128i *)tuple_at(addresses[0] + word * sizeof(uint64_t));
    const __m128i *third = (const __m128i *)tuple_at(addresses[2] + word * sizeof(uint64_t));
    return _mm256_inserti128_si256(_mm256_castsi128_si256(_mm_loadu_si128(first)),
                                   _mm_loadu_si128(third), 1);
}

INLINE __m256i slots_with(const Bucket *bucket, uint64_t key) {
    return _mm256_cmpeq_epi64(_mm256_load_si256((const __m256i *)bucket->keys),
                              _mm256_set1_epi64x((long long)key));
}

INLINE unsigned bucket_matches(const Bucket *bucket, uint64_t key) {
    return (unsigned)_mm256_movemask_pd(_mm256_castsi256_pd(slots_with(bucket, key)));
}

/* The key's entry in one of the lanes, and zero in the others. */
INLINE __m256i hits(const Bucket *buckets, uint64_t offset, uint64_t key) {
    const Bucket *bucket = (const Bucket *)((const char *)buckets + offset);
    return slots_with(bucket, key) & _mm256_load_si256((const __m256i *)bucket->entries);
}

INLINE __m256i fold_pair(__m256i first, __m256i second) {
    return _mm256_blend_epi32(first, second, 0xcc) | _mm256_alignr_epi8(second, first, 8);
}

INLINE __m256i find_four(const Bucket *buckets, const uint64_t *offsets, const Row *rows) {
    __m256i low =
        fold_pair(hits(buckets, offsets[0], rows[0].key), hits(buckets, offsets[1], rows[1].key));
    __m256i high =
        fold_pair(hits(buckets, offsets[2], rows[2].key), hits(buckets, offsets[3], rows[3].key));
    return _mm256_blend_epi32(low, high, 0xf0) | _mm256_permute2x128_si256(low, high, 0x21);
}
