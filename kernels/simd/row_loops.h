/* The loops that hash, select and sum up rows. */
#pragma once

#include "kernels/base/hash.h"
#include "kernels/rows/checksum.h"
#include "kernels/simd/lanes.h"

/* A round of hash_mix, on values whose halves are in the low halves of two vectors. Left to the
 * compiler, each multiplication would take its operand apart and put the product together. */
INLINE TwoLanes mix_halves(TwoLanes value) {
    Lanes factor_low = lanes_all(HASH_MIX_FACTOR);
    Lanes low = value.first ^ value.second;
    Lanes product = multiply_low(low, factor_low);
    return (TwoLanes){product, (product >> 32) + multiply_low(low, factor_low >> 32) +
                                   multiply_low(value.second, factor_low)};
}

/* The high half of each key's hash_mix. Only AVX-512 multiplies whole words. */
INLINE Lanes mixed_high_halves(Lanes keys) {
    if (LANES < 8) {
        return mix_halves(mix_halves((TwoLanes){keys, keys >> 32})).second;
    }
    Lanes once = (keys ^ keys >> 32) * HASH_MIX_FACTOR;
    return (once ^ once >> 32) * HASH_MIX_FACTOR >> 32;
}

static void place(Batch batch, uint32_t nodes, uint32_t *restrict places) {
    typedef uint32_t Places __attribute__((vector_size(LANES * sizeof(uint32_t))));
    size_t i = 0;
    for (; i + LANES <= batch.count; i += LANES) {
        for (size_t line = 0; line < LANES; line += ROWS_PER_LINE) {
            prefetch_stream(batch.ahead + i + line);
        }
        Lanes keys = keys_of(batch.rows + i);
        Lanes high = mixed_high_halves(keys);
        Places picked = __builtin_convertvector(multiply_low(high, lanes_all(nodes)) >> 32, Places);
        memcpy(places + i, &picked, sizeof picked);
    }
    for (; i < batch.count; i++) {
        places[i] = hash_pick(hash_mix(batch.rows[i].key), nodes);
    }
}

static size_t select_pick(Batch batch, Picker picker, uint32_t pick, Row *chosen) {
    size_t count = 0;
    size_t i = 0;
    for (; i + LANES <= batch.count; i += LANES) {
        for (size_t line = 0; line < LANES; line += ROWS_PER_LINE) {
            prefetch_stream(batch.ahead + i + line);
        }
        count += store_chosen_rows(
            chosen + count, zero_lanes(pick_rows(picker, batch.rows + i) ^ pick), batch.rows + i);
    }
    for (; i < batch.count; i++) {
        chosen[count] = batch.rows[i];
        count += key_pick(picker, batch.rows[i].key) == pick;
    }
    return count;
}

static size_t select_rows(Batch batch, const uint64_t *values, uint64_t bits, bool with_bits,
                          Row *chosen) {
    unsigned flip = with_bits ? ALL_LANES : 0;
    size_t count = 0;
    size_t i = 0;
    for (; i + LANES <= batch.count; i += LANES) {
        for (size_t line = 0; line < LANES; line += ROWS_PER_LINE) {
            prefetch_stream(batch.ahead + i + line);
        }
        count += store_chosen_rows(chosen + count, zero_lanes(lanes_load(values + i) & bits) ^ flip,
                                   batch.rows + i);
    }
    for (; i < batch.count; i++) {
        chosen[count] = batch.rows[i];
        count += ((values[i] & bits) != 0) == with_bits;
    }
    return count;
}

static size_t select_place(Batch batch, const uint32_t *places, uint32_t place, Row *chosen) {
    size_t count = 0;
    size_t i = 0;
    for (; i + LANES <= batch.count; i += LANES) {
        count += store_chosen_rows(chosen + count, places_equal(places + i, place), batch.rows + i);
    }
    for (; i < batch.count; i++) {
        chosen[count] = batch.rows[i];
        count += places[i] == place;
    }
    return count;
}

INLINE void mark_lanes(const Row *rows, uint32_t word_count, uint64_t *words, uint64_t *bits) {
    Lanes hashes = hash_lanes(keys_of(rows));
    lanes_store(words, pick_lanes((Picker){BLOOM_WORD_FACTOR, word_count}, hashes));
    Lanes places = multiply_low(hashes >> 32 ^ hashes >> 7, lanes_all(BLOOM_BITS_FACTOR)) >> 20;
    Lanes marks = {0};
    for (unsigned shift = 0; shift < 24; shift += 6) {
        marks |= lanes_all(1) << (places >> shift & 63);
    }
    lanes_store(bits, marks);
}

static void mark_bloom(Batch batch, uint32_t word_count, uint64_t *words, uint64_t *bits) {
    size_t i = 0;
    for (; i + LANES <= batch.count; i += LANES) {
        mark_lanes(batch.rows + i, word_count, words + i, bits + i);
    }
    if (i < batch.count) {
        Row last[LANES] = {{0}};
        memcpy(last, batch.rows + i, (batch.count - i) * sizeof(Row));
        mark_lanes(last, word_count, words + i, bits + i);
    }
}

/* A large filter misses the cache, so each word is prefetched as soon as its address is known. */
static void test_bloom(Batch batch, const uint64_t *filter, uint32_t word_count,
                       uint64_t *lacking) {
    LINE_ALIGNED uint64_t words[BATCH_ROOM];
    size_t whole = batch.count / LANES * LANES;
    for (size_t i = 0; i < whole; i += LANES) {
        mark_lanes(batch.rows + i, word_count, words + i, lacking + i);
        for (size_t row = i; row < i + LANES; row++) {
            prefetch_stream(&filter[words[row]]);
        }
    }
    mark_bloom(batch_of(batch.rows + whole, batch.count - whole), word_count, words + whole,
               lacking + whole);
    for (size_t i = 0; i < batch.count; i++) {
        lacking[i] &= ~filter[words[i]];
    }
}

/* checksum_weight in the low half of each lane. */
INLINE Lanes weights(Side side, Lanes ids) {
    Lanes product = multiply_low(ids ^ (ids >> 32), lanes_all(CHECKSUM_FACTORS[side]));
    return (product ^ (product >> 32)) | 1;
}

static uint64_t checksum(const uint64_t *left, const uint64_t *right, size_t count) {
    Lanes sums = {0};
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        sums += multiply_low(weights(LEFT, lanes_load(left + i)),
                             weights(RIGHT, lanes_load(right + i)));
    }
    uint64_t sum = lanes_sum(sums);
    for (; i < count; i++) {
        sum += (uint64_t)checksum_weight(LEFT, left[i]) * checksum_weight(RIGHT, right[i]);
    }
    return sum;
}
