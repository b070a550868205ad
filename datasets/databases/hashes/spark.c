/* Spark SQL's hash partitioning: 32-bit Murmur3, with each column's hash the seed of the next. */
#include "datasets/databases/database.h"
#include "kernels/base/numbers.h"

enum { SEED = 42 };

static uint32_t add_word(uint32_t hash, uint32_t word) {
    word = rotate_left(word * 0xcc9e2d51U, 15) * 0x1b873593U;
    return rotate_left(hash ^ word, 13) * 5 + 0xe6546b64U;
}

static uint32_t finish(uint32_t hash, size_t length) {
    hash ^= (uint32_t)length;
    hash = (hash ^ hash >> 16) * 0x85ebca6bU;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35U;
    return hash ^ hash >> 16;
}

/* Unlike Murmur3 proper, each byte of the tail is signed, and a word of its own. */
static uint32_t add_text(uint32_t hash, Span text) {
    size_t at = 0;
    for (; at + sizeof(uint32_t) <= text.length; at += sizeof(uint32_t)) {
        hash = add_word(hash, (uint32_t)bytes_load(text.data + at, sizeof(uint32_t)));
    }
    for (; at < text.length; at++) {
        hash = add_word(hash, (uint32_t)(signed char)text.data[at]);
    }
    return finish(hash, text.length);
}

static uint32_t add_value(uint32_t hash, const Datum *value) {
    if (value->type == TYPE_TEXT) {
        return add_text(hash, value->text);
    }
    hash = add_word(hash, (uint32_t)value->number);
    return value->type == TYPE_INT8
               ? finish(add_word(hash, (uint32_t)((uint64_t)value->number >> 32)), sizeof(int64_t))
               : finish(hash, sizeof(int32_t));
}

static uint32_t partition_of(StoredKey key, uint32_t partitions) {
    uint32_t hash = SEED;
    for (const Datum *part = key.parts; part < key.parts + key.count; part++) {
        hash = part->is_null ? hash : add_value(hash, part);
    }
    int32_t remainder = (int32_t)hash % (int32_t)partitions;
    return (uint32_t)remainder + (remainder < 0 ? partitions : 0);
}

DEFINE_INTEGER_PLACER(place_integers, partition_of)

const Database database_spark = {"Spark", "partition", .node = partition_of,
                                 .place_integers = place_integers};
