/* The loops that look rows up in a HashTable and emit their pairs.
 *
 * Every row first tries its own bucket. The few that miss in a bucket that has overflowed are
 * listed, and try the next one together, so no branch depends on a single row. */
#pragma once

#include "kernels/base/heartbeat.h"
#include "kernels/base/numbers.h"
#include "kernels/simd/lanes.h"

/* A slot that was never filled has key 0 and no entry, so it may match and does no harm. */
INLINE uint64_t find_one(const Bucket *bucket, uint64_t key) {
    unsigned matches = bucket_matches(bucket, key);
    uint64_t entry = bucket->entries[__builtin_ctz(matches | 1U << (BUCKET_SLOTS - 1))];
    return entry & -(uint64_t)(matches != 0);
}

/* How a table's buckets reach the core. */
typedef enum {
    FETCH_ON_DEMAND,
    FETCH_AHEAD, /* each is prefetched a few rows ahead */
    /* A whole batch's are prefetched before any is read. In a large table most miss the TLB too,
     * and a core walks several page tables at once only for prefetches that are close together. */
    FETCH_IN_A_BURST,
} Fetching;

INLINE Fetching fetching_for(const HashTable *table) {
    enum { L1_BUCKETS = 2048, L2_BUCKETS = 32768 };
    return table->picker.count > L2_BUCKETS                           ? FETCH_IN_A_BURST
           : table->picker.count > L1_BUCKETS && !prefetch_goes_to_l1 ? FETCH_AHEAD
                                                                      : FETCH_ON_DEMAND;
}

/* A bit for each row of a batch. */
typedef union {
    uint8_t bytes[BATCH_ROWS / 8];
    uint64_t words[BATCH_ROWS / 64];
} RowBits;

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "skewbench needs a little-endian processor");

/* Moves the rows that missed on to their next buckets, and returns how many find their key. */
INLINE size_t follow_overflows(const HashTable *table, const Row *rows, const RowBits *missed,
                               uint64_t *offsets, uint64_t *entries) {
    Bucket *buckets = table->buckets;
    const uint8_t *fills = table->fills;
    uint32_t going_on[BATCH_ROWS];
    size_t listed = 0;
    for (uint32_t word = 0; word < BATCH_ROWS / 64; word++) {
        for (uint64_t bits = missed->words[word]; bits; bits &= bits - 1) {
            uint32_t i = word * 64 + (uint32_t)__builtin_ctzll(bits);
            going_on[listed] = i;
            listed += fills[offsets[i] >> BUCKET_SHIFT] == BUCKET_OVERFLOWED;
        }
    }
    for (size_t at = 0; fetching_for(table) == FETCH_IN_A_BURST && at < listed; at++) {
        __builtin_prefetch(bucket_at(buckets, offsets[going_on[at]]) + 1);
    }
    size_t found = 0;
    for (size_t at = 0; at < listed; at++) {
        size_t i = going_on[at];
        size_t bucket = offsets[i] >> BUCKET_SHIFT;
        uint64_t entry = NO_ROW;
        do {
            bucket = hash_table_next_bucket(table, bucket);
            entry = find_one(&buckets[bucket], rows[i].key);
        } while (__builtin_expect((entry == NO_ROW) & (fills[bucket] == BUCKET_OVERFLOWED), 0));
        offsets[i] = bucket << BUCKET_SHIFT;
        entries[i] = entry;
        found += entry != NO_ROW;
    }
    return found;
}

/* The prefetch distance, which is as far as the hashes are computed ahead. */
enum { BUCKETS_AHEAD = LEAD - STEP };

/* Starts the hashing, and prefetches the first buckets. */
INLINE Picking start_to_buckets(const HashTable *table, Batch batch, Fetching fetching,
                                uint64_t *offsets) {
    Picking picking = picking_start(batch, table->picker, BUCKET_SHIFT, offsets);
    size_t count = fetching == FETCH_IN_A_BURST ? batch.count
                   : fetching == FETCH_AHEAD    ? min_u64(BUCKETS_AHEAD, batch.count)
                                                : 0;
    for (size_t i = 0; fetching == FETCH_IN_A_BURST && i < count; i += STEP) {
        picking_hash(picking, i);
    }
    Bucket *buckets = table->buckets;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(bucket_at(buckets, offsets[i]));
    }
    return picking;
}

INLINE void step_to_buckets(Picking picking, Fetching fetching, Bucket *buckets, size_t first) {
    if (fetching != FETCH_IN_A_BURST) {
        picking_hash(picking, first);
    }
    picking_prefetch(picking, first);
    if (fetching == FETCH_AHEAD && first + BUCKETS_AHEAD < picking.batch.count) {
        for (size_t i = 0; i < STEP; i++) {
            __builtin_prefetch(bucket_at(buckets, picking.picks[first + BUCKETS_AHEAD + i]));
        }
    }
}

/* Leaves in `offsets` the bucket where each search ended. Returns how many rows have an entry. */
INLINE size_t find_entries(const HashTable *table, Batch batch, uint64_t *offsets,
                           uint64_t *entries) {
    Bucket *buckets = table->buckets;
    Fetching fetching = fetching_for(table);
    Picking picking = start_to_buckets(table, batch, fetching, offsets);
    RowBits missed = {0};
    size_t i = 0;
    for (; i + STEP <= batch.count; i += STEP) {
        step_to_buckets(picking, fetching, buckets, i);
        unsigned misses = 0;
        for (size_t lane = 0; lane < STEP; lane += LANES) {
            Lanes found = find_lanes(buckets, offsets + i + lane, batch.rows + i + lane);
            lanes_store(entries + i + lane, found);
            misses |= zero_lanes(found) << lane;
        }
        missed.bytes[i / STEP] = (uint8_t)misses;
    }
    for (; i < batch.count; i++) {
        entries[i] = find_one(bucket_at(buckets, offsets[i]), batch.rows[i].key);
        missed.bytes[i / STEP] |= (uint8_t)((entries[i] == NO_ROW) << i % STEP);
    }
    size_t found = batch.count;
    for (size_t word = 0; word < BATCH_ROWS / 64; word++) {
        found -= (size_t)__builtin_popcountll(missed.words[word]);
    }
    return table->has_overflows
               ? found + follow_overflows(table, batch.rows, &missed, offsets, entries)
               : found;
}

/* Finds where the listed rows' entries are. A loop of its own does that, because loads wait behind
 * a store whose address is not yet known. */
INLINE void locate_entries(const HashTable *table, Batch batch, const uint64_t *offsets,
                           const uint64_t *listed, size_t count, uint64_t **places) {
    for (size_t at = 0; at < count; at++) {
        places[at] =
            entry_in(bucket_at(table->buckets, offsets[listed[at]]), batch.rows[listed[at]].key);
    }
}

/* Marking a key again would bounce a hot one's cache line between threads. */
INLINE void mark_entries(const HashTable *table, Batch batch, const uint64_t *offsets,
                         uint64_t *entries) {
    LINE_ALIGNED uint64_t fresh[BATCH_ROOM];
    size_t count = list_unmarked(entries, batch.count, fresh);
    for (size_t i = 0; i < batch.count; i += LANES) {
        lanes_store(entries + i, lanes_load(entries + i) & ~ENTRY_MATCHED);
    }
    uint64_t *places[BATCH_ROWS];
    locate_entries(table, batch, offsets, fresh, count, places);
    for (size_t at = 0; at < count; at++) {
        __atomic_store_n(places[at], entries[fresh[at]] | ENTRY_MATCHED, __ATOMIC_RELAXED);
    }
}

static size_t look_up(const HashTable *table, Batch batch, bool marks, uint64_t *entries) {
    LINE_ALIGNED uint64_t offsets[BATCH_ROOM];
    size_t found = find_entries(table, batch, offsets, entries);
    if (marks) {
        mark_entries(table, batch, offsets, entries);
    }
    return found;
}

typedef struct {
    _Alignas(64) uint64_t own[MOST_PAIRS + BATCH_SLACK];
    _Alignas(64) uint64_t partners[MOST_PAIRS + BATCH_SLACK];
} PairBuffer;

INLINE void list_refs(Batch batch, uint64_t *refs) {
    size_t i = 0;
    for (; i + LANES <= batch.count; i += LANES) {
        lanes_store(refs + i, refs_of(batch.rows + i));
    }
    for (; i < batch.count; i++) {
        refs[i] = batch.rows[i].ref;
    }
}

/* The pairs of keys that have one row in the table. Returns how many. */
INLINE size_t pair_singles(Batch batch, const uint64_t *entries, PairBuffer *pairs) {
    size_t count = 0;
    size_t i = 0;
    for (; i + LANES <= batch.count; i += LANES) {
        Lanes refs = lanes_load(entries + i);
        /* After subtracting one, both NO_ROW and a run have this bit. */
        unsigned singles = zero_lanes((refs - 1) & ENTRY_RUN);
        store_chosen(pairs->own + count, singles, refs_of(batch.rows + i));
        count += store_chosen(pairs->partners + count, singles, refs);
    }
    for (; i < batch.count; i++) {
        pairs->own[count] = batch.rows[i].ref;
        pairs->partners[count] = entries[i];
        count += entries[i] != NO_ROW && !(entries[i] & ENTRY_RUN);
    }
    return count;
}

/* A long run is handed to the consumer where it lies. */
static void emit_long_run(uint64_t ref, const uint64_t *run, size_t length, Side side,
                          PairConsumer consumer) {
    _Alignas(64) uint64_t own[MOST_PAIRS];
    for (size_t i = 0; i < MOST_PAIRS && i < length; i += LANES) {
        lanes_store(own + i, lanes_all(ref));
    }
    for (size_t done = 0; done < length; done += MOST_PAIRS) {
        pairs_push(consumer, side, own, run + done,
                   length - done < MOST_PAIRS ? length - done : MOST_PAIRS);
    }
    heartbeat();
}

static void emit_pairs(const HashTable *table, Batch batch, const uint64_t *entries, size_t found,
                       Side side, PairConsumer consumer) {
    enum { LONG_RUN = 64, STRIDE = LANES < 4 ? 4 : LANES };
    PairBuffer pairs;
    LINE_ALIGNED uint64_t repeated[BATCH_ROOM];
    size_t runs = table->has_repeats ? list_runs(entries, batch.count, repeated) : 0;
    if (found - runs == batch.count) {
        list_refs(batch, pairs.own);
        pairs_push(consumer, side, pairs.own, entries, found);
        return;
    }
    size_t count = runs == found ? 0 : pair_singles(batch, entries, &pairs);
    for (size_t at = 0; at < runs; at++) {
        uint64_t ref = batch.rows[repeated[at]].ref;
        const uint64_t *run = table->runs + run_start(entries[repeated[at]]);
        size_t length = run_length(entries[repeated[at]]);
        if (length >= LONG_RUN) {
            emit_long_run(ref, run, length, side, consumer);
            continue;
        }
        if (count + length > MOST_PAIRS) {
            pairs_push(consumer, side, pairs.own, pairs.partners, count);
            count = 0;
        }
        for (size_t done = 0; done < length; done += STRIDE) {
            for (size_t i = done; i < done + STRIDE; i += LANES) {
                lanes_store(pairs.own + count + i, lanes_all(ref));
                lanes_store(pairs.partners + count + i, lanes_load(run + i));
            }
        }
        count += length;
    }
    pairs_push(consumer, side, pairs.own, pairs.partners, count);
}
