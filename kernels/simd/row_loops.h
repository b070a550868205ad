/* The loops that hash, select and sum up rows. */
#pragma once

#include "kernels/base/hash.h"
#include "kernels/base/numbers.h"
#include "kernels/rows/checksum.h"
#include "kernels/rows/tuple.h"
#include "kernels/simd/lanes.h"

static void place(Batch batch, uint32_t nodes, uint32_t *restrict places) {
    for (size_t i = 0; i < batch.count; i++) {
        places[i] = hash_pick(hash_mix(batch.rows[i].key), nodes);
    }
}

static void pick(Batch batch, Picker picker, uint64_t *picks) {
    pick_shifted(batch, picker, 0, picks);
}

static size_t select_rows(Batch batch, const uint64_t *values, uint64_t bits, bool with_bits,
                          Row *chosen) {
    unsigned flip = with_bits ? ALL_LANES : 0;
    size_t count = 0;
    size_t i = 0;
    for (; i + LANES <= batch.count; i += LANES) {
        for (size_t line = 0; line < LANES; line += ROWS_PER_LINE) {
            prefetch_rows(batch.ahead + i + line);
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
        prefetch_rows(batch.ahead + i / 2);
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

/* A large filter is slow to answer, so each word is asked for as soon as it is known. */
static void test_bloom(Batch batch, const uint64_t *filter, uint32_t word_count,
                       uint64_t *lacking) {
    LINE_ALIGNED uint64_t words[BATCH_ROOM];
    size_t whole = batch.count / LANES * LANES;
    for (size_t i = 0; i < whole; i += LANES) {
        mark_lanes(batch.rows + i, word_count, words + i, lacking + i);
        for (size_t row = i; row < i + LANES; row++) {
            __builtin_prefetch(&filter[words[row]], 0, 2);
        }
    }
    mark_bloom(batch_of(batch.rows + whole, batch.count - whole), word_count, words + whole,
               lacking + whole);
    for (size_t i = 0; i < batch.count; i++) {
        lacking[i] &= ~filter[words[i]];
    }
}

INLINE Lanes digest_lanes(Lanes words, Lanes factors) {
    return multiply_low(words, factors) + (multiply_low(words >> 32, factors) << 32);
}

/* tuple_digest. */
INLINE uint64_t digest_of(const Tuple *tuple, Lanes factors) {
    const uint64_t *words = (const uint64_t *)tuple;
    size_t left = tuple_bytes(tuple) / sizeof(uint64_t);
    Lanes sums = {0};
    for (; left >= LANES; left -= LANES, words += LANES, factors += (uint64_t)LANES * DIGEST_STEP) {
        sums += digest_lanes(lanes_load(words), factors);
    }
    if (left) {
        sums += digest_lanes(load_first(words, left), factors);
    }
    return lanes_sum(sums);
}

INLINE void read_tuple(uint64_t ref, Lanes factors, uint64_t *id, uint64_t *digest) {
    *id = ref == NO_ROW ? NO_ROW : tuple_id(tuple_at(ref));
    *digest = ref == NO_ROW ? NO_ROW : digest_of(tuple_at(ref), factors);
}

/* One side's tuples mostly come from memory and the other's from the cache. Reading them in turn
 * keeps the memory busy all the while. */
INLINE void read_any_tuples(Pairs pairs, size_t left_width, size_t right_width,
                            TupleReading *read) {
    size_t ahead = clamp_u64(3 * KIB / (left_width + right_width), 1, 12);
    Lanes factors = lane_numbers() * DIGEST_STEP + DIGEST_FACTOR;
    for (size_t asked = 0, i = 0; i < pairs.count; i++) {
        for (; asked < pairs.count && asked <= i + ahead; asked++) {
            tuple_prefetch_at(pairs.refs[LEFT][asked], left_width);
            tuple_prefetch_at(pairs.refs[RIGHT][asked], right_width);
        }
        if (left_width) {
            read_tuple(pairs.refs[LEFT][i], factors, &read->ids[LEFT][i], &read->digests[LEFT][i]);
        }
        if (right_width) {
            read_tuple(pairs.refs[RIGHT][i], factors, &read->ids[RIGHT][i],
                       &read->digests[RIGHT][i]);
        }
    }
}

/* Returns how many tuples, from the first, have `words` of payload. */
INLINE size_t read_tuples_of(size_t words, const uint64_t *refs, size_t count, uint64_t *ids,
                             uint64_t *digests) {
    enum { TUPLES_AHEAD = 24 };
    size_t i = 0;
    for (; i < count && refs[i] != NO_ROW && tuple_words(tuple_at(refs[i])) == words; i++) {
        const Tuple *tuple = tuple_at(refs[i]);
        __builtin_prefetch(tuple_at(refs[i + TUPLES_AHEAD < count ? i + TUPLES_AHEAD : i]));
        uint64_t id = tuple_id(tuple);
        digests[i] = tuple_digest_of_words(tuple, words);
        ids[i] = id;
    }
    return i;
}

/* Short text keys make tuples of a word or two, for which a vector is too much. */
static bool read_short_tuples(const uint64_t *refs, size_t count, size_t width, uint64_t *ids,
                              uint64_t *digests) {
    return width == tuple_bytes_for(8)    ? read_tuples_of(1, refs, count, ids, digests) == count
           : width == tuple_bytes_for(16) ? read_tuples_of(2, refs, count, ids, digests) == count
                                          : false;
}

INLINE bool are_all_alike(const uint64_t *refs, size_t count) {
    uint64_t differences = refs[0] ^ refs[count - 1];
    for (size_t i = 0, end = differences ? 0 : count; i < end; i++) {
        differences |= refs[0] ^ refs[i];
    }
    return differences == 0;
}

/* A row that meets a long run is one half of every pair in the batch, and is read once for it. */
static void read_tuples(Pairs pairs, const size_t widths[SIDES], TupleReading *read) {

    size_t unread[SIDES] = {0};
    for (Side side = LEFT; side < SIDES; side++) {
        uint64_t *ids = read->ids[side];
        uint64_t *digests = read->digests[side];
        if (widths[side] && are_all_alike(pairs.refs[side], pairs.count)) {
            uint64_t id = 0;
            uint64_t digest = 0;
            read_tuple(pairs.refs[side][0], lane_numbers() * DIGEST_STEP + DIGEST_FACTOR, &id,
                       &digest);
            for (size_t i = 0; i < pairs.count; i += LANES) {
                lanes_store(ids + i, lanes_all(id));
                lanes_store(digests + i, lanes_all(digest));
            }
        } else if (!read_short_tuples(pairs.refs[side], pairs.count, widths[side], ids, digests)) {
            unread[side] = widths[side];
        }
    }
    if (unread[LEFT] || unread[RIGHT]) {
        read_any_tuples(pairs, unread[LEFT], unread[RIGHT], read);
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
