/* The few operations that differ between instruction sets.
 *
 *   stream_rows    copies the rows of a packet to memory, past the caches
 *   multiply_low   multiplies the low halves of 64-bit Lanes, which compilers fail to spot
 *   stream_fence   orders those stores before later ones
 *   window_match   compares `key` with the first `count` (at most WINDOW_ROWS) rows of a window,
 *                  and sets bit 2i when row i matches
 *   window_emit    appends the matching rows' ids to `ids` and as many times `id` to `partners`.
 *                  It may write a whole window to each. Returns the number of matches. */
#pragma once

#include "kernels/simd/loops.h"

#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define INLINE static inline __attribute__((always_inline))

INLINE void find_buckets(uint32_t bucket_count, Piece piece, uint32_t *restrict buckets) {
    for (size_t i = 0; i < piece.count; i++) {
        buckets[i] = table_bucket(piece.rows[i].key, bucket_count);
    }
}

static inline void stream_fence(void) {
#ifdef __x86_64__
    _mm_sfence();
#endif
}

static inline unsigned window_mask(uint32_t count) {
    return 0x55U & ((1U << (2 * count)) - 1);
}

#if defined(LOOPS_TARGET_avx512)

#define LOOPS_SYMBOL loops_avx512
#define LOOPS_NAME "avx512"

typedef uint64_t Lanes __attribute__((vector_size(64)));

static inline Lanes multiply_low(Lanes a, Lanes b) {
    return (Lanes)_mm512_mul_epu32((__m512i)a, (__m512i)b);
}

static inline void stream_rows(Row *to, const Row *from, size_t count) {
    for (size_t row = 0; row < count; row += 4) {
        _mm512_stream_si512((__m512i *)(to + row), _mm512_load_si512(from + row));
    }
}

static inline unsigned window_match(const Row *window, uint32_t count, uint64_t key) {
    __m512i keys = _mm512_set1_epi64((long long)key);
    return _bzhi_u32(_mm512_mask_cmpeq_epi64_mask(0x55, _mm512_loadu_si512(window), keys),
                     2 * count);
}

static inline size_t window_emit(const Row *window, unsigned matches, uint64_t id, uint64_t *ids,
                                 uint64_t *partners) {
    __m512i packed =
        _mm512_maskz_compress_epi64((__mmask8)(2 * matches), _mm512_loadu_si512(window));
    _mm256_storeu_si256((__m256i *)ids, _mm512_castsi512_si256(packed));
    _mm256_storeu_si256((__m256i *)partners, _mm256_set1_epi64x((long long)id));
    return (size_t)__builtin_popcount(matches);
}

#elif defined(LOOPS_TARGET_avx2)

#define LOOPS_SYMBOL loops_avx2
#define LOOPS_NAME "avx2"

typedef uint64_t Lanes __attribute__((vector_size(32)));

static inline Lanes multiply_low(Lanes a, Lanes b) {
    return (Lanes)_mm256_mul_epu32((__m256i)a, (__m256i)b);
}

static inline __m256i two_rows(const Row *rows) {
    return _mm256_loadu_si256((const __m256i *)rows);
}

static inline void stream_rows(Row *to, const Row *from, size_t count) {
    for (size_t row = 0; row < count; row += 2) {
        _mm256_stream_si256((__m256i *)(to + row), two_rows(from + row));
    }
}

static inline unsigned two_matches(const Row *rows, __m256i keys) {
    return (unsigned)_mm256_movemask_pd(
        _mm256_castsi256_pd(_mm256_cmpeq_epi64(two_rows(rows), keys)));
}

static inline unsigned window_match(const Row *window, uint32_t count, uint64_t key) {
    __m256i keys = _mm256_set1_epi64x((long long)key);
    return _bzhi_u32((two_matches(window, keys) | two_matches(window + 2, keys) << 4) & 0x55,
                     2 * count);
}

static inline size_t window_emit(const Row *window, unsigned matches, uint64_t id, uint64_t *ids,
                                 uint64_t *partners) {
    /* Unpacking leaves the ids of rows 0, 2, 1, 3. By match mask, the 32-bit lanes to pick. */
    enum { R0 = 0, R2 = 2, R1 = 4, R3 = 6 };
#define LANES(row) (row), (row) + 1
    static const _Alignas(32) int32_t picks[0x56][8] = {
        [0x01] = {LANES(R0)},
        [0x04] = {LANES(R1)},
        [0x05] = {LANES(R0), LANES(R1)},
        [0x10] = {LANES(R2)},
        [0x11] = {LANES(R0), LANES(R2)},
        [0x14] = {LANES(R1), LANES(R2)},
        [0x15] = {LANES(R0), LANES(R1), LANES(R2)},
        [0x40] = {LANES(R3)},
        [0x41] = {LANES(R0), LANES(R3)},
        [0x44] = {LANES(R1), LANES(R3)},
        [0x45] = {LANES(R0), LANES(R1), LANES(R3)},
        [0x50] = {LANES(R2), LANES(R3)},
        [0x51] = {LANES(R0), LANES(R2), LANES(R3)},
        [0x54] = {LANES(R1), LANES(R2), LANES(R3)},
        [0x55] = {LANES(R0), LANES(R1), LANES(R2), LANES(R3)},
    };
#undef LANES
    __m256i all = _mm256_unpackhi_epi64(two_rows(window), two_rows(window + 2));
    __m256i pick = _mm256_load_si256((const __m256i *)picks[matches]);
    _mm256_storeu_si256((__m256i *)ids, _mm256_permutevar8x32_epi32(all, pick));
    _mm256_storeu_si256((__m256i *)partners, _mm256_set1_epi64x((long long)id));
    return (size_t)__builtin_popcount(matches);
}

#else

#define LOOPS_SYMBOL loops_portable
#define LOOPS_NAME "portable"

typedef uint64_t Lanes __attribute__((vector_size(8)));

static inline Lanes multiply_low(Lanes a, Lanes b) {
    return (a & UINT32_MAX) * (b & UINT32_MAX);
}

static inline void stream_rows(Row *to, const Row *from, size_t count) {
    memcpy(to, from, count * sizeof(Row));
}

static inline unsigned window_match(const Row *window, uint32_t count, uint64_t key) {
    unsigned matches = 0;
    for (unsigned row = 0; row < WINDOW_ROWS; row++) {
        matches |= (unsigned)(window[row].key == key) << (2 * row);
    }
    return matches & window_mask(count);
}

static inline size_t window_emit(const Row *window, unsigned matches, uint64_t id, uint64_t *ids,
                                 uint64_t *partners) {
    size_t count = 0;
    for (unsigned row = 0; row < WINDOW_ROWS; row++) {
        partners[row] = id;
        ids[count] = window[row].id;
        count += (matches >> (2 * row)) & 1;
    }
    return count;
}

#endif
