/* Vectors of 64-bit lanes. The compiler knows their arithmetic; each instruction set's header adds
 * the few operations that it cannot find by itself:
 *
 *   multiply_low    multiplies the low halves of the lanes
 *   keys_of         the keys of LANES rows; refs_of, their references
 *   load_first      loads fewer than LANES words; the other lanes are zero
 *   gather_pairs    from each of LANES addresses, the words at a place and at the next
 *   lanes_sum       the sum of the lanes
 *   zero_lanes      a bit for each lane that is zero
 *   places_equal    a bit for each of LANES 32-bit numbers that is the wanted one
 *   store_chosen    stores the lanes of a mask next to each other; it may write a whole vector
 *   store_chosen_rows  the same for LANES rows
 *   stream_line     copies a cache line to an aligned place in memory, past the caches
 *   bucket_matches  a bit for each slot of a bucket that has the key
 *   find_lanes      the entries of LANES rows in their buckets, or NO_ROW */
#pragma once

#include "kernels/rows/tuple.h"
#include "kernels/simd/loops.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))

#if defined(LOOPS_TARGET_avx512)
#include "kernels/simd/lanes_avx512.h"
#elif defined(LOOPS_TARGET_avx2)
#include "kernels/simd/lanes_avx2.h"
#else
#include "kernels/simd/lanes_portable.h"
#endif

enum { ALL_LANES = (1 << LANES) - 1, ROWS_PER_LINE = 4 };

/* Runs LOOP(bytes) with the size of fixed-width tuples as a constant. */
// clang-format off
#define WITH_FIXED_BYTES(bytes, LOOP)                                                              \
    switch (bytes) {                                                                               \
    case 24: LOOP(24); break;                                                                      \
    case 32: LOOP(32); break;                                                                      \
    case 40: LOOP(40); break;                                                                      \
    case 48: LOOP(48); break;                                                                      \
    case 56: LOOP(56); break;                                                                      \
    default: LOOP(MOST_FIXED_BYTES);                                                               \
    }
// clang-format on

INLINE Lanes lanes_all(uint64_t value) {
    return (Lanes){0} + value;
}

INLINE Lanes lanes_load(const uint64_t *from) {
    Lanes lanes;
    memcpy(&lanes, from, sizeof lanes);
    return lanes;
}

INLINE void lanes_store(uint64_t *to, Lanes lanes) {
    memcpy(to, &lanes, sizeof lanes);
}

INLINE Lanes lane_numbers(void) {
    static const uint64_t NUMBERS[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return lanes_load(NUMBERS);
}

/* Lists the places of the values that have none of `bits` once `bias` is added. Returns how many.
 */
INLINE size_t list_without(const uint64_t *values, size_t count, uint64_t bias, uint64_t bits,
                           uint64_t *places) {
    Lanes here = lane_numbers();
    size_t listed = 0;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES, here += LANES) {
        listed +=
            store_chosen(places + listed, zero_lanes((lanes_load(values + i) + bias) & bits), here);
    }
    for (; i < count; i++) {
        places[listed] = i;
        listed += ((values[i] + bias) & bits) == 0;
    }
    return listed;
}

/* The entries that were found and lack ENTRY_MATCHED. Less one, NO_ROW has that bit too. */
INLINE size_t list_unmarked(const uint64_t *entries, size_t count, uint64_t *places) {
    return list_without(entries, count, UINT64_MAX, ENTRY_MATCHED, places);
}

/* Adding the bit clears it where it was set. */
INLINE size_t list_runs(const uint64_t *entries, size_t count, uint64_t *places) {
    return list_without(entries, count, ENTRY_RUN, ENTRY_RUN, places);
}

/* The hash that key_pick scrambles is in the low halves. */
INLINE Lanes hash_lanes(Lanes keys) {
    Lanes sum = multiply_low(keys, lanes_all(KEY_HASH_LOW)) +
                multiply_low(keys >> 32, lanes_all(KEY_HASH_HIGH));
    return sum ^ (sum >> 32);
}

INLINE Lanes pick_lanes(Picker picker, Lanes hashes) {
    return multiply_low(multiply_low(hashes, lanes_all(picker.factor)), lanes_all(picker.count)) >>
           32;
}

INLINE Lanes pick_rows(Picker picker, const Row *rows) {
    return pick_lanes(picker, hash_lanes(keys_of(rows)));
}

/* Each row's key_pick. */
INLINE void pick_batch(Batch batch, Picker picker, uint64_t *picks) {
    size_t i = 0;
    for (; i + LANES <= batch.count; i += LANES) {
        lanes_store(picks + i, pick_rows(picker, batch.rows + i));
    }
    for (; i < batch.count; i++) {
        picks[i] = key_pick(picker, batch.rows[i].key);
    }
}

/* Hashing is bound by arithmetic, and the work that follows it by memory. So the loops are
 * software-pipelined: they process STEP rows at a time while they hash the rows that are LEAD
 * further on. */
enum { STEP = 8, LEAD = 32 };

typedef struct {
    Batch batch;
    Picker picker;
    unsigned shift;
    uint64_t *picks;
} Picking;

/* Hashes the first rows, which the pipelined steps do not. The BATCH_SLACK picks past the last
 * are zero. */
INLINE Picking picking_start(Batch batch, Picker picker, unsigned shift, uint64_t *picks) {
    size_t whole = batch.count / STEP * STEP;
    for (size_t i = 0; i < LEAD && i < whole; i += LANES) {
        lanes_store(picks + i, pick_rows(picker, batch.rows + i) << shift);
    }
    for (size_t i = whole; i < batch.count; i++) {
        picks[i] = (uint64_t)key_pick(picker, batch.rows[i].key) << shift;
    }
    memset(picks + batch.count, 0, BATCH_SLACK * sizeof *picks);
    return (Picking){batch, picker, shift, picks};
}

INLINE void picking_hash(Picking picking, size_t first) {
    Batch batch = picking.batch;
    if (first + LEAD + STEP <= batch.count) {
        for (size_t lane = 0; lane < STEP; lane += LANES) {
            size_t i = first + LEAD + lane;
            lanes_store(picking.picks + i, pick_rows(picking.picker, batch.rows + i)
                                               << picking.shift);
        }
    }
}

INLINE void picking_prefetch(Picking picking, size_t first) {
    for (size_t line = 0; line < STEP; line += ROWS_PER_LINE) {
        prefetch_stream(picking.batch.ahead + first + line);
    }
}

/* The loops address buckets by their offset in bytes, which saves a shift for each row. */
enum { BUCKET_SHIFT = 6 };

INLINE Bucket *bucket_at(Bucket *buckets, uint64_t offset) {
    return (Bucket *)((char *)buckets + offset);
}

/* The entry of a key that the bucket has. Filled slots come first, so the first match is the real
 * one. */
INLINE uint64_t *entry_in(Bucket *bucket, uint64_t key) {
    return &bucket->entries[__builtin_ctz(bucket_matches(bucket, key))];
}
