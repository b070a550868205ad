/* A wide row, as it is stored and as it travels: a key, a header with the id and the length, and
 * the other columns. Tuples say how long they are, so rows of one table may differ in width. A
 * narrow row has the bytes of a tuple without a payload. */
#pragma once

#include "kernels/base/hash.h"
#include "kernels/rows/batch.h"

#include <string.h>

typedef struct {
    uint64_t key;
    uint64_t header;
    uint64_t payload[];
} Tuple;

enum { TUPLE_ID_BITS = 47, MAX_PAYLOAD_BYTES = ((1 << (64 - TUPLE_ID_BITS)) - 1) * 8 };

/* Tables whose tuples all have one such size get loops of their own. */
enum { MOST_FIXED_BYTES = 64 };

static inline bool is_short_fixed_size(size_t bytes) {
    return bytes > sizeof(Tuple) && bytes <= MOST_FIXED_BYTES;
}

static const uint64_t TUPLE_ID_MASK = ((uint64_t)1 << TUPLE_ID_BITS) - 1;

/* The size of a tuple with this much payload, which is padded to whole words. */
static inline size_t tuple_bytes_for(size_t payload_bytes) {
    return sizeof(Tuple) + (payload_bytes + 7) / 8 * 8;
}

static inline uint64_t tuple_header(uint64_t id, size_t payload_bytes) {
    return id | (uint64_t)((payload_bytes + 7) / 8) << TUPLE_ID_BITS;
}

static inline uint64_t tuple_id(const Tuple *tuple) {
    return tuple->header & TUPLE_ID_MASK;
}

static inline size_t tuple_words(const Tuple *tuple) {
    return tuple->header >> TUPLE_ID_BITS;
}

static inline size_t tuple_bytes(const Tuple *tuple) {
    return sizeof(Tuple) + tuple_words(tuple) * sizeof(uint64_t);
}

static inline const Tuple *tuple_at(uint64_t ref) {
    return (const Tuple *)(uintptr_t)ref; /* NOLINT(performance-no-int-to-ptr) */
}

static inline Row tuple_row(const Tuple *tuple) {
    return (Row){tuple->key, (uintptr_t)tuple};
}

/* Prefetches the first cache lines of a tuple of about `bytes`. Inlining is forced because GCC
 * drops a call to a function that only prefetches. */
static inline __attribute__((always_inline)) void tuple_prefetch_at(uint64_t ref, size_t bytes) {
    enum { LINE = 64, MOST_BYTES = 16 * LINE };
    for (size_t at = 0; at < bytes && at < MOST_BYTES; at += 2 * (size_t)LINE) {
        __builtin_prefetch(tuple_at(ref + at));
        __builtin_prefetch(tuple_at(ref + at + LINE));
    }
}

/* Stored and received tuples lie end to end, so those that will be read later are further on. */
static inline __attribute__((always_inline)) void tuple_prefetch_following(uint64_t ref) {
    enum { BYTES_AHEAD = 4096 };
    prefetch_stream(tuple_at(ref + BYTES_AHEAD));
}

static inline uint64_t row_id(bool is_wide, Row row) {
    return is_wide ? tuple_id(tuple_at(row.ref)) : row.ref;
}

/* Word i has the odd factor DIGEST_FACTOR + i * DIGEST_STEP, modulo 2^32. */
static const uint32_t DIGEST_FACTOR = 0x9e3779b1U, DIGEST_STEP = 0x165667b2U;

/* Depends on every word of the tuple, and on its place. */
static inline uint64_t tuple_digest(const Tuple *tuple) {
    uint32_t factor = DIGEST_FACTOR + DIGEST_STEP;
    uint64_t sum = tuple->key * DIGEST_FACTOR + tuple->header * factor;
    for (size_t at = 0; at < tuple_words(tuple); at++) {
        sum += tuple->payload[at] * (factor += DIGEST_STEP);
    }
    return sum;
}
