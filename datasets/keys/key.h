/* From values to the 64-bit key that places a row. A join, a prediction and an inspection all ask
 * here, and then ask mpi/relation/placement.h for the key's node.
 *
 * An integer is its own key, also among texts. Any other value's is a hash of its spelling, and
 * dictionary.h keeps apart the few that share one. */
#pragma once

#include "datasets/keys/reading.h"
#include "mpi/relation/placement.h"

enum { MAX_KEY_PARTS = 32 };

/* Whether an integer is its own key, rather than a date or a truth value. */
static inline bool key_takes_integers(const KeyReading *reading) {
    return reading->kind == KIND_TEXT || reading->kind == KIND_NUMBER;
}

/* NULL's is NULL_KEY. `spelling` gets what all the values that the reading takes for equal share;
 * it may lie in `scratch`. */
static inline uint64_t key_of_value(const KeyReading *reading, const Value *value, Text *scratch,
                                    Span *spelling) {
    int64_t integer = value->integer;
    bool is_integer = value->is_integer;
    *spelling = value->text;
    if (value->is_null) {
        return NULL_KEY;
    }
    if (is_integer ? !key_takes_integers(reading)
                   : reading->kind != KIND_TEXT || reading->normalization) {
        *spelling = reading_spell(reading, value->text, scratch);
        is_integer = integer_parse(*spelling, &integer);
    }
    return is_integer ? (uint64_t)integer : span_hash(*spelling);
}

/* The key of several columns. Starts zeroed, and takes the key of each in turn. */
typedef struct {
    uint64_t combined;
    bool has_value;
} KeyParts;

static inline void key_parts_add(KeyParts *parts, uint64_t key, bool is_null) {
    parts->combined = hash_mix(parts->combined) + key;
    parts->has_value |= !is_null;
}

/* Of a single part it is that part's. */
static inline uint64_t key_of_parts(KeyParts parts) {
    return parts.has_value ? parts.combined : NULL_KEY;
}
