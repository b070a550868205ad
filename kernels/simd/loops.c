/* Compiled once per instruction set. Each loop does one thing to a batch of rows: the arithmetic
 * ones are plain enough for the compiler to vectorise, and the others have no branch that depends
 * on an ordinary row. */
#include "kernels/simd/loops.h"

#include "kernels/simd/chained_loops.h"
#include "kernels/simd/scatter_loops.h"
#include "kernels/simd/sorted_loops.h"

static void mark_bloom(const Row *restrict rows, size_t count, uint32_t word_count,
                       uint32_t *restrict words, uint64_t *restrict bits) {
    for (size_t i = 0; i < count; i++) {
        uint64_t mixed = hash_mix(rows[i].key);
        words[i] = hash_pick(mixed, word_count);
        bits[i] = 0;
        for (unsigned shift = 0; shift < 24; shift += 6) {
            bits[i] |= (uint64_t)1 << (mixed >> shift & 63);
        }
    }
}

/* checksum_weight in the low half of each lane. */
INLINE Lanes weights(Side side, const uint64_t *ids) {
    Lanes lanes;
    memcpy(&lanes, ids, sizeof lanes);
    Lanes product = multiply_low(lanes ^ (lanes >> 32), (Lanes){0} + CHECKSUM_FACTORS[side]);
    return (product ^ (product >> 32)) | 1;
}

static uint64_t checksum(const uint64_t *left, const uint64_t *right, size_t count) {
    enum { WIDTH = sizeof(Lanes) / sizeof(uint64_t) };
    Lanes sums = {0};
    size_t i = 0;
    for (; i + WIDTH <= count; i += WIDTH) {
        sums += multiply_low(weights(LEFT, left + i), weights(RIGHT, right + i));
    }
    uint64_t sum = 0;
    for (size_t lane = 0; lane < WIDTH; lane++) {
        sum += sums[lane];
    }
    for (; i < count; i++) {
        sum += (uint64_t)checksum_weight(LEFT, left[i]) * checksum_weight(RIGHT, right[i]);
    }
    return sum;
}

const Loops LOOPS_SYMBOL = {
    .name = LOOPS_NAME,
    .hash = hash,
    .pick_streams = pick_streams,
    .scatter = scatter,
    .drain = drain,
    .build_chained = build_chained,
    .probe_chained = probe_chained,
    .build_sorted = build_sorted,
    .probe_sorted = probe_sorted,
    .mark_bloom = mark_bloom,
    .checksum = checksum,
};
