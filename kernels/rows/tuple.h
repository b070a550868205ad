/* A wide row, as it is stored and as it travels: a key, a header with the id and the length, and
 * the other columns. Tuples say how long they are, so rows of one table may differ in width. A
 * narrow row has the bytes of a tuple without a payload. */
#pragma once

#include "kernels/base/hash.h"
#include "kernels/rows/row.h"

#include <string.h>

typedef struct {
    uint64_t key;
    uint64_t header;
    uint64_t payload[];
} Tuple;

enum { TUPLE_ID_BITS = 47, MAX_PAYLOAD_BYTES = ((1 << (64 - TUPLE_ID_BITS)) - 1) * 8 };

/* The size of a tuple with this much payload, which is padded to whole words. */
static inline size_t tuple_bytes_for(size_t payload_bytes) {
    return sizeof(Tuple) + (payload_bytes + 7) / 8 * 8;
}

static inline uint64_t tuple_header(uint64_t id, size_t payload_bytes) {
    return id | (uint64_t)((payload_bytes + 7) / 8) << TUPLE_ID_BITS;
}

static inline uint64_t tuple_id(const Tuple *tuple) {
    return tuple->header & (((uint64_t)1 << TUPLE_ID_BITS) - 1);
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

/* Writes a tuple at `place`, which has tuple_bytes_for(length) bytes. */
static inline Row tuple_write(void *place, uint64_t key, uint64_t id, const void *payload,
                              size_t length) {
    Tuple *tuple = place;
    *tuple = (Tuple){key, tuple_header(id, length)};
    if (length) {
        tuple->payload[(length - 1) / 8] = 0;
        memcpy(tuple->payload, payload, length);
    }
    return tuple_row(tuple);
}

static inline uint64_t row_id(bool is_wide, Row row) {
    return is_wide ? tuple_id(tuple_at(row.ref)) : row.ref;
}

/* Depends on the id, and on every word of the payload and its place. */
static inline uint64_t tuple_digest(const Tuple *tuple) {
    uint64_t sum = tuple->header;
    uint64_t sum_of_sums = 0;
    for (size_t word = 0, words = tuple_words(tuple); word < words; word++) {
        sum += tuple->payload[word];
        sum_of_sums += sum;
    }
    return hash_mix(sum + hash_mix(sum_of_sums));
}
