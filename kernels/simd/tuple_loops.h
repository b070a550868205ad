/* The loops that read the tuples of a join's output. Small tuples of one length are read LANES at a
 * time, each in a lane of its own. Any other is read alone, a vector at a time. */
#pragma once

#include "kernels/base/numbers.h"
#include "kernels/rows/tuple.h"
#include "kernels/simd/lanes.h"

/* The batch's own readers prefetch a Row's worth for each tuple of the next, and this the rest. */
INLINE void list_tuples(Batch tuples, size_t bytes, Row *rows) {
    const char *first = (const char *)tuples.rows;
    const char *ahead = (const char *)(tuples.ahead + tuples.count);
    size_t rest = bytes - sizeof(Row);
    typedef uint64_t RowLanes __attribute__((vector_size(sizeof(Row)))); /* one store for a row */
    RowLanes ref = {0, (uintptr_t)first};
    size_t i = 0;
    for (; i + STEP <= tuples.count; i += STEP) {
        for (size_t at = 0; at < STEP * rest; at += LINE_BYTES) {
            prefetch_stream(ahead + i * rest + at);
        }
#pragma GCC unroll 8
        for (size_t row = i; row < i + STEP; row++) {
            RowLanes listed = ref | (RowLanes){((const Tuple *)(first + row * bytes))->key, 0};
            memcpy(&rows[row], &listed, sizeof listed);
            ref += (RowLanes){0, bytes};
        }
    }
    for (; i < tuples.count; i++) {
        rows[i] = tuple_row((const Tuple *)(first + i * bytes));
    }
}

static Batch list_fixed(Batch tuples, size_t fixed_bytes, Row *rows) {
#define LIST_TUPLES(bytes) list_tuples(tuples, bytes, rows)
    WITH_FIXED_BYTES(fixed_bytes, LIST_TUPLES);
    return (Batch){rows, tuples.count, tuples.ahead};
}

/* The products of the words' two halves are added up apart, which saves a shift for each vector. */
typedef struct {
    Lanes low, high, factors;
} Digest;

INLINE void digest_add(Digest *digest, Lanes words, uint64_t steps) {
    digest->low += multiply_low(words, digest->factors);
    digest->high += multiply_low(words >> 32, digest->factors);
    digest->factors += steps * DIGEST_STEP;
}

INLINE Lanes digest_lanes(Digest digest) {
    return digest.low + (digest.high << 32);
}

/* tuple_digest. */
INLINE uint64_t digest_of(const Tuple *tuple) {
    const uint64_t *words = (const uint64_t *)tuple;
    size_t left = tuple_bytes(tuple) / sizeof(uint64_t);
    Digest digest = {.factors = lane_numbers() * DIGEST_STEP + DIGEST_FACTOR};
    for (; left >= LANES; left -= LANES, words += LANES) {
        digest_add(&digest, lanes_load(words), LANES);
    }
    if (left) {
        digest_add(&digest, load_first(words, left), LANES);
    }
    return lanes_sum(digest_lanes(digest));
}

/* One side of some pairs, and where their ids and digests go. */
typedef struct {
    const uint64_t *refs;
    uint64_t *ids, *digests;
    size_t count;
    size_t width; /* of most tuples */
    size_t ahead; /* the prefetch distance, in tuples */
} TupleList;

static void read_singly(const TupleList *shared_list, size_t first, size_t end) {
    TupleList list = *shared_list;
    for (size_t i = first; i < end; i++) {
        tuple_prefetch_at(list.refs[min_u64(i + list.ahead, list.count - 1)], list.width);
        uint64_t ref = list.refs[i];
        list.ids[i] = ref == NO_ROW ? NO_ROW : tuple_id(tuple_at(ref));
        list.digests[i] = ref == NO_ROW ? NO_ROW : digest_of(tuple_at(ref));
    }
}

INLINE void prefetch_lanes(const uint64_t *refs, size_t word) {
    for (size_t lane = 0; lane < LANES; lane++) {
        __builtin_prefetch(tuple_at(refs[lane] + word * sizeof(uint64_t)));
    }
}

/* The digests of LANES tuples of `words` words, whose first two have been gathered. */
INLINE Lanes digests_of(const uint64_t *refs, TwoLanes start, size_t words) {
    Digest digest = {.factors = lanes_all(DIGEST_FACTOR)};
    digest_add(&digest, start.first, 1);
    digest_add(&digest, start.second, 1);
    for (size_t word = 2; word + 1 < words; word += 2) {
        TwoLanes next = gather_pairs(refs, word);
        digest_add(&digest, next.first, 1);
        digest_add(&digest, next.second, 1);
    }
    if (words % 2) {
        digest_add(&digest, gather_pairs(refs, words - 2).second, 1);
    }
    return digest_lanes(digest);
}

/* Stops at the first tuple that is missing or has not `words` words, or a little before it. */
INLINE size_t read_together(TupleList list, size_t first, size_t end, size_t words) {
    enum { LINE_WORDS = LINE_BYTES / sizeof(uint64_t) };
    size_t i = first;
    for (; i + LANES <= end && !zero_lanes(lanes_load(list.refs + i)); i += LANES) {
        const uint64_t *later = list.refs + min_u64(i + list.ahead, list.count - LANES);
        uint64_t refs[LANES];
        for (size_t lane = 0; lane < LANES; lane++) {
            refs[lane] = list.refs[i + lane];
        }
        TwoLanes start = gather_pairs(refs, 0);
        if (zero_lanes((start.second >> TUPLE_ID_BITS) ^ (words - 2)) != ALL_LANES) {
            break;
        }
        for (size_t word = 0; word + 1 < words; word += LINE_WORDS) {
            prefetch_lanes(later, word);
        }
        prefetch_lanes(later, words - 1);
        lanes_store(list.ids + i, start.second & TUPLE_ID_MASK);
        lanes_store(list.digests + i, digests_of(refs, start, words));
    }
    return i;
}

/* Short text keys make tuples of three or four words, for which a loop is too much. Long tuples
 * fill vectors by themselves. */
static void read_range(const TupleList *list, size_t first, size_t end) {
    enum { LONG_TUPLE_BYTES = 128 };
    size_t words = list->width / sizeof(uint64_t);
    if (words == 3) {
        first = read_together(*list, first, end, 3);
    } else if (words == 4) {
        first = read_together(*list, first, end, 4);
    } else if (list->width < LONG_TUPLE_BYTES) {
        first = read_together(*list, first, end, words);
    }
    read_singly(list, first, end);
}

/* For tuples that are in the cache, and are known to be alike. Stops near a missing one. */
INLINE size_t read_cached_lanes(TupleList list, size_t words) {
    size_t i = 0;
    for (; i + LANES <= list.count && !zero_lanes(lanes_load(list.refs + i)); i += LANES) {
        TwoLanes start = gather_pairs(list.refs + i, 0);
        Lanes digests = digests_of(list.refs + i, start, words);
        lanes_store(list.ids + i, start.second & TUPLE_ID_MASK);
        lanes_store(list.digests + i, digests);
    }
    return i;
}

static __attribute__((noinline)) void read_cached(const TupleList *list) {
    size_t done = 0;
#define READ_CACHED(bytes) done = read_cached_lanes(*list, (bytes) / sizeof(uint64_t))
    WITH_FIXED_BYTES(list->width, READ_CACHED);
    read_singly(list, done, list->count);
}

INLINE bool are_all_alike(const uint64_t *refs, size_t count) {
    uint64_t differences = refs[0] ^ refs[count - 1];
    for (size_t i = 0, end = differences ? 0 : count; i < end; i++) {
        differences |= refs[0] ^ refs[i];
    }
    return differences == 0;
}

/* A row that meets a long run is one half of every pair in the batch, and is read once for it. */
static void read_repeated(const TupleList *list) {
    read_singly(list, 0, 1);
    Lanes id = lanes_all(list->ids[0]);
    Lanes digest = lanes_all(list->digests[0]);
    for (size_t i = 0; i < list->count; i += LANES) {
        lanes_store(list->ids + i, id);
        lanes_store(list->digests + i, digest);
    }
}

/* One side's tuples mostly come from memory and the other's from the cache. Reading them in turn
 * keeps the memory busy all the while. */
static void read_tuples(Pairs pairs, const size_t widths[SIDES], bool are_cached,
                        TupleReading *read) {
    size_t range_rows = clamp_u64(4 * KIB / (widths[LEFT] + widths[RIGHT]), 1, 32);
    TupleList lists[SIDES];
    size_t unread = 0;
    for (Side side = LEFT; side < SIDES; side++) {
        TupleList list = {pairs.refs[side], read->ids[side], read->digests[side],
                          pairs.count,      widths[side],    range_rows};
        if (list.width && are_all_alike(list.refs, list.count)) {
            read_repeated(&list);
        } else if (list.width && are_cached) {
            read_cached(&list);
        } else if (list.width) {
            for (size_t i = 0; i < range_rows && i < list.count; i++) {
                tuple_prefetch_at(list.refs[i], list.width);
            }
            lists[unread++] = list;
        }
    }
    range_rows = round_up(range_rows, LANES);
    for (size_t first = 0; unread && first < pairs.count; first += range_rows) {
        for (size_t at = 0; at < unread; at++) {
            read_range(&lists[at], first, min_u64(first + range_rows, pairs.count));
        }
    }
}
