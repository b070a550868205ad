/* A key class is a histogram bucket: many keys of the same frequency, each too rare for a plan
 * to treat separately. */
#pragma once

#include "kernels/rows/row.h"
#include "mpi/predict/modelled/rng.h"

/* A key with this many more frequent keys before it has at most a quarter of a node's share of
 * the rows, even on the largest cluster. */
enum { KEYS_WORTH_LISTING = 1 << 18 };

/* Whether a key has rows on one side is independent of the other side. */
typedef struct {
    uint64_t keys;
    uint64_t rows[SIDES]; /* of all the keys together; fewer than `keys` leave some without */
    /* each row picks its key at random; otherwise the counts are as even as possible */
    bool at_random[SIDES];
} KeyClass;

/* The share of the keys that have rows on a side. */
double key_class_presence(const KeyClass *class, Side side);

/* A synthetic key for member `index` of the class with this number. */
uint64_t key_class_key(size_t number, uint64_t index);

/* Splits a side's rows among bins that have these numbers of the class's keys. */
void key_class_split_rows(const KeyClass *class, Side side, Rng *rng, BinSizes keys,
                          uint64_t *rows);

/* Each node's part of a class that is hashed. */
typedef struct {
    uint64_t *keys, *rows[SIDES];
} KeyClassParts;

KeyClassParts key_class_parts_new(uint32_t nodes);
void key_class_parts_free(KeyClassParts *parts);

static inline KeyClass key_class_part(KeyClass class, const KeyClassParts *parts, size_t number) {
    class.keys = parts->keys[number];
    class.rows[LEFT] = parts->rows[LEFT][number];
    class.rows[RIGHT] = parts->rows[RIGHT][number];
    return class;
}

/* `nodes` has their shares of the hash range. The same arguments give the same parts. */
void key_class_hash(const KeyClass *classes, size_t number, uint64_t seed, BinSizes nodes,
                    const KeyClassParts *parts);

/* The same with the expected values, and no random variation. */
void key_class_spread(const KeyClass *classes, size_t number, BinSizes nodes,
                      const KeyClassParts *parts);
