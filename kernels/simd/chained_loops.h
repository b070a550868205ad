/* The loops that build and probe a ChainedTable (tables.h).
 *
 * A probe looks at one row of its chain. If the chain goes on, the probe joins a queue, which is
 * worked off in the same way once it is long enough. No branch depends on a chain's length. */
#pragma once

#include "kernels/simd/simd.h"

/* Unique keys find their bucket taken less than one time in eight, give or take chance. */
INLINE bool keys_repeat(size_t collisions, size_t rows) {
    return collisions > rows / 8 + 32;
}

static bool build_chained(const Partition *partition, void *space, ChainedTable *table) {
    Row *rows = space;
    uint16_t *heads = (uint16_t *)(rows + partition->rows + 1);
    *table = (ChainedTable){rows, heads, chained_table_buckets(partition->rows)};
    memset(heads, 0, table->buckets * sizeof *heads);
    uint32_t buckets[BATCH_ROWS];
    size_t count = 0;
    size_t collisions = 0;
    for (size_t index = 0; index < partition->pieces; index++) {
        Piece piece = partition_piece(partition, index);
        find_buckets(table->buckets, piece, buckets);
        for (size_t i = 0; i < piece.count; i++) {
            __builtin_prefetch(piece.ahead + i);
            uint64_t next = heads[buckets[i]];
            heads[buckets[i]] = (uint16_t)++count;
            rows[count] = (Row){piece.rows[i].key, piece.rows[i].id | next << CHAIN_SHIFT};
            collisions += next != 0;
        }
        if (keys_repeat(collisions, count)) {
            return false;
        }
    }
    /* Empty buckets lead here. A key that is in the table cannot come by way of one. */
    rows[0] = (Row){rows[1].key, 0};
    return true;
}

enum { LANES = 8, QUEUE_BATCH = 64, QUEUE_ROOM = QUEUE_BATCH + BATCH_ROWS + LANES };

typedef struct {
    uint64_t keys[QUEUE_ROOM], ids[QUEUE_ROOM], places[QUEUE_ROOM];
} Queue;

/* Small enough to live in registers. */
typedef struct {
    const Row *rows;
    uint64_t *own_ids, *table_ids;
    size_t pairs;
    Queue *queue;
    size_t queued;
} Walk;

INLINE void step(Walk *walk, uint64_t key, uint64_t id, size_t place) {
    Row row = walk->rows[place];
    walk->own_ids[walk->pairs] = id;
    walk->table_ids[walk->pairs] = row.id & CHAIN_ID_MASK;
    walk->pairs += row.key == key;
    walk->queue->keys[walk->queued] = key;
    walk->queue->ids[walk->queued] = id;
    walk->queue->places[walk->queued] = row.id >> CHAIN_SHIFT;
    walk->queued += row.id >> CHAIN_SHIFT != 0;
}

#ifdef LOOPS_TARGET_avx512

typedef struct {
    __m512i keys, ids;
} EightRows;

INLINE EightRows eight_rows(__m512i first_four, __m512i last_four) {
    __m512i even = _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14);
    __m512i odd = _mm512_setr_epi64(1, 3, 5, 7, 9, 11, 13, 15);
    return (EightRows){_mm512_permutex2var_epi64(first_four, even, last_four),
                       _mm512_permutex2var_epi64(first_four, odd, last_four)};
}

/* Four plain loads beat a gather instruction, and fetch key and id together. */
INLINE __m512i gather_four(const Row *rows, const uint64_t *places) {
    const __m128i *from = (const __m128i *)rows;
    __m512i four = _mm512_castsi128_si512(from[places[0]]);
    four = _mm512_inserti32x4(four, from[places[1]], 1);
    four = _mm512_inserti32x4(four, from[places[2]], 2);
    return _mm512_inserti32x4(four, from[places[3]], 3);
}

INLINE void store_chosen(uint64_t *to, __mmask8 chosen, __m512i values) {
    _mm512_storeu_si512(to, _mm512_maskz_compress_epi64(chosen, values));
}

INLINE void step_eight(Walk *walk, EightRows own, const uint64_t *places) {
    EightRows met =
        eight_rows(gather_four(walk->rows, places), gather_four(walk->rows, places + 4));
    __mmask8 equal = _mm512_cmpeq_epi64_mask(met.keys, own.keys);
    __m512i ids = _mm512_and_si512(met.ids, _mm512_set1_epi64((long long)CHAIN_ID_MASK));
    store_chosen(walk->own_ids + walk->pairs, equal, own.ids);
    store_chosen(walk->table_ids + walk->pairs, equal, ids);
    walk->pairs += (size_t)__builtin_popcount(equal);
    __m512i next = _mm512_srli_epi64(met.ids, CHAIN_SHIFT);
    __mmask8 goes_on = _mm512_test_epi64_mask(next, next);
    store_chosen(walk->queue->keys + walk->queued, goes_on, own.keys);
    store_chosen(walk->queue->ids + walk->queued, goes_on, own.ids);
    store_chosen(walk->queue->places + walk->queued, goes_on, next);
    walk->queued += (size_t)__builtin_popcount(goes_on);
}

INLINE void step_new_lanes(Walk *walk, const Row *rows, const uint64_t *places) {
    step_eight(walk, eight_rows(_mm512_loadu_si512(rows), _mm512_loadu_si512(rows + 4)), places);
}

INLINE void step_queued_lanes(Walk *walk, size_t at) {
    const Queue *queue = walk->queue;
    EightRows own = {_mm512_loadu_si512(queue->keys + at), _mm512_loadu_si512(queue->ids + at)};
    step_eight(walk, own, queue->places + at);
}

#elif defined(LOOPS_TARGET_avx2)

/* By a mask of four 64-bit lanes, the 32-bit lanes that bring the chosen ones to the front. */
INLINE __m256i packing_for(unsigned chosen) {
    static const uint64_t PICKS[16] = {
        0,          0x0100,         0x0302,         0x03020100,        0x0504,     0x05040100,
        0x05040302, 0x050403020100, 0x0706,         0x07060100,        0x07060302, 0x070603020100,
        0x07060504, 0x070605040100, 0x070605040302, 0x0706050403020100};
    return _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)&PICKS[chosen]));
}

INLINE void store_packed(uint64_t *to, __m256i packing, __m256i values) {
    _mm256_storeu_si256((__m256i *)to, _mm256_permutevar8x32_epi32(values, packing));
}

INLINE unsigned equal_lanes(__m256i a, __m256i b) {
    return (unsigned)_mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpeq_epi64(a, b)));
}

INLINE __m256i row_pair(const Row *low, const Row *high) {
    return _mm256_loadu2_m128i((const __m128i *)high, (const __m128i *)low);
}

INLINE void step_four(Walk *walk, __m256i keys, __m256i ids, const uint64_t *places) {
    __m256i even = row_pair(walk->rows + places[0], walk->rows + places[2]);
    __m256i odd = row_pair(walk->rows + places[1], walk->rows + places[3]);
    __m256i met_ids = _mm256_unpackhi_epi64(even, odd);
    unsigned equal = equal_lanes(_mm256_unpacklo_epi64(even, odd), keys);
    __m256i packing = packing_for(equal);
    store_packed(walk->own_ids + walk->pairs, packing, ids);
    store_packed(walk->table_ids + walk->pairs, packing,
                 _mm256_and_si256(met_ids, _mm256_set1_epi64x((long long)CHAIN_ID_MASK)));
    walk->pairs += (size_t)__builtin_popcount(equal);
    __m256i next = _mm256_srli_epi64(met_ids, CHAIN_SHIFT);
    unsigned goes_on = equal_lanes(next, _mm256_setzero_si256()) ^ 15;
    packing = packing_for(goes_on);
    store_packed(walk->queue->keys + walk->queued, packing, keys);
    store_packed(walk->queue->ids + walk->queued, packing, ids);
    store_packed(walk->queue->places + walk->queued, packing, next);
    walk->queued += (size_t)__builtin_popcount(goes_on);
}

INLINE void step_new_lanes(Walk *walk, const Row *rows, const uint64_t *places) {
    for (size_t i = 0; i < LANES; i += 4) {
        __m256i even = row_pair(rows + i, rows + i + 2);
        __m256i odd = row_pair(rows + i + 1, rows + i + 3);
        step_four(walk, _mm256_unpacklo_epi64(even, odd), _mm256_unpackhi_epi64(even, odd),
                  places + i);
    }
}

INLINE void step_queued_lanes(Walk *walk, size_t at) {
    const Queue *queue = walk->queue;
    for (size_t i = at; i < at + LANES; i += 4) {
        step_four(walk, _mm256_loadu_si256((const __m256i *)(queue->keys + i)),
                  _mm256_loadu_si256((const __m256i *)(queue->ids + i)), queue->places + i);
    }
}

#else

INLINE void step_new_lanes(Walk *walk, const Row *rows, const uint64_t *places) {
    for (size_t lane = 0; lane < LANES; lane++) {
        step(walk, rows[lane].key, rows[lane].id, places[lane]);
    }
}

INLINE void step_queued_lanes(Walk *walk, size_t at) {
    for (size_t i = at; i < at + LANES; i++) {
        step(walk, walk->queue->keys[i], walk->queue->ids[i], walk->queue->places[i]);
    }
}

#endif

INLINE void step_piece(Walk *walk, const ChainedTable *table, Piece piece) {
    uint32_t buckets[BATCH_ROWS];
    find_buckets(table->buckets, piece, buckets);
    const uint16_t *heads = table->heads;
    size_t i = 0;
    for (; i + LANES <= piece.count; i += LANES) {
        __builtin_prefetch(piece.ahead + i);
        __builtin_prefetch(piece.ahead + i + LANES / 2);
        uint64_t places[LANES];
        for (size_t lane = 0; lane < LANES; lane++) {
            places[lane] = heads[buckets[i + lane]];
        }
        step_new_lanes(walk, piece.rows + i, places);
    }
    for (; i < piece.count; i++) {
        step(walk, piece.rows[i].key, piece.rows[i].id, heads[buckets[i]]);
    }
}

/* The queue is rewritten in place, always behind the entry being read. */
INLINE void step_queue(Walk *walk) {
    size_t count = walk->queued;
    walk->queued = 0;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        step_queued_lanes(walk, i);
    }
    for (; i < count; i++) {
        step(walk, walk->queue->keys[i], walk->queue->ids[i], walk->queue->places[i]);
    }
}

static void probe_chained(const ChainedTable *table, const Partition *partition, size_t begin,
                          size_t end, Side side, Sink *sink) {
    Queue queue;
    Walk walk = {table->rows,   sink->ids[side], sink->ids[other_side(side)],
                 sink->pending, &queue,          0};
    for (size_t index = begin; index < end || walk.queued;) {
        if (index < end && walk.queued < QUEUE_BATCH) {
            step_piece(&walk, table, partition_piece(partition, index++));
        } else {
            step_queue(&walk);
        }
        if (walk.pairs >= SINK_BATCH) {
            sink->pending = walk.pairs;
            sink_flush(sink);
            walk.pairs = 0;
        }
    }
    sink->pending = walk.pairs;
}
