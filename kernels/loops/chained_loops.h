/* The loops that build and probe a ChainedTable (tables.h).
 *
 * A probe looks at one row of its chain. If the chain goes on, the probe joins a queue, which is
 * worked off in the same way once it is long enough. No branch depends on a chain's length. */
#pragma once

#include "kernels/loops/simd.h"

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
