/* Two lanes, which every processor with vectors has: SSE2 on x86-64 and NEON on Arm. Elsewhere the
 * compiler does what it can. See lanes.h. */
#pragma once

#if defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define LOOPS_SYMBOL loops_portable
#define LOOPS_NAME "portable"

enum { LANES = 2 };
typedef uint64_t Lanes __attribute__((vector_size(16), may_alias));

typedef struct {
    Lanes first, second;
} TwoLanes;

#if defined(__SSE2__)

INLINE Lanes multiply_low(Lanes a, Lanes b) {
    return (Lanes)_mm_mul_epu32((__m128i)a, (__m128i)b);
}

INLINE Lanes equal_lanes(Lanes a, Lanes b) {
    __m128i halves = _mm_cmpeq_epi32((__m128i)a, (__m128i)b);
    return (Lanes)(halves & _mm_shuffle_epi32(halves, 0xb1));
}

INLINE unsigned lane_bits(Lanes flags) {
    return (unsigned)_mm_movemask_pd((__m128d)flags);
}

INLINE void stream_line(void *to, const void *from) {
    for (int part = 0; part < 4; part++) {
        _mm_stream_si128((__m128i *)to + part, _mm_loadu_si128((const __m128i *)from + part));
    }
}

#else

INLINE Lanes multiply_low(Lanes a, Lanes b) {
#ifdef __aarch64__
    return (Lanes)vmull_u32(vmovn_u64((uint64x2_t)a), vmovn_u64((uint64x2_t)b));
#else
    return (a & UINT32_MAX) * (b & UINT32_MAX);
#endif
}

INLINE Lanes equal_lanes(Lanes a, Lanes b) {
    return (Lanes)(a == b);
}

INLINE unsigned lane_bits(Lanes flags) {
    return (unsigned)((flags[0] & 1) | (flags[1] & 2));
}

/* Arm's cores stop allocating lines by themselves when whole ones are written in a row. */
INLINE void stream_line(void *to, const void *from) {
    memcpy(to, from, 64);
}

#endif

INLINE Lanes row_lanes(const Row *row) {
    Lanes lanes;
    memcpy(&lanes, row, sizeof lanes);
    return lanes;
}

INLINE Lanes keys_of(const Row *rows) {
    return (Lanes){row_lanes(rows)[0], row_lanes(rows + 1)[0]};
}

INLINE Lanes refs_of(const Row *rows) {
    return (Lanes){row_lanes(rows)[1], row_lanes(rows + 1)[1]};
}

INLINE Lanes load_first(const uint64_t *words, size_t count) {
    return (Lanes){count ? words[0] : 0, 0};
}

INLINE TwoLanes gather_pairs(const uint64_t *addresses, size_t word) {
    Lanes pairs[LANES];
    for (size_t lane = 0; lane < LANES; lane++) {
        memcpy(&pairs[lane], tuple_at(addresses[lane] + word * sizeof(uint64_t)), sizeof(Lanes));
    }
    return (TwoLanes){{pairs[0][0], pairs[1][0]}, {pairs[0][1], pairs[1][1]}};
}

INLINE uint64_t lanes_sum(Lanes lanes) {
    return lanes[0] + lanes[1];
}

INLINE unsigned zero_lanes(Lanes lanes) {
    return lane_bits(equal_lanes(lanes, (Lanes){0}));
}

INLINE unsigned places_equal(const uint32_t *places, uint32_t wanted) {
    return (unsigned)(places[0] == wanted) | (unsigned)(places[1] == wanted) << 1;
}

INLINE size_t store_chosen(uint64_t *to, unsigned chosen, Lanes lanes) {
    to[0] = lanes[0];
    to[chosen & 1] = lanes[1];
    return chosen - (chosen >> 1);
}

INLINE size_t store_chosen_rows(Row *to, unsigned chosen, const Row *rows) {
    to[0] = rows[0];
    to[chosen & 1] = rows[1];
    return chosen - (chosen >> 1);
}

INLINE unsigned bucket_matches(const Bucket *bucket, uint64_t key) {
    const Lanes *keys = (const Lanes *)bucket->keys;
    Lanes wanted = {key, key};
    return lane_bits(equal_lanes(keys[0], wanted)) | lane_bits(equal_lanes(keys[1], wanted)) << 2;
}

/* The key's entry in one of the lanes, and zero in the other. */
INLINE Lanes hits(const Bucket *buckets, uint64_t offset, uint64_t key) {
    const Lanes *line = (const Lanes *)((const char *)buckets + offset);
    Lanes wanted = {key, key};
    return (equal_lanes(line[0], wanted) & line[2]) | (equal_lanes(line[1], wanted) & line[3]);
}

INLINE Lanes find_lanes(const Bucket *buckets, const uint64_t *offsets, const Row *rows) {
    Lanes first = hits(buckets, offsets[0], rows[0].key);
    Lanes second = hits(buckets, offsets[1], rows[1].key);
    return (Lanes){first[0], second[0]} | (Lanes){first[1], second[1]};
}
