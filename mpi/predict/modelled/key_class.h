/* Many keys that are alike, and each too light for a plan to notice. */
#pragma once

#include "kernels/rows/row.h"
#include "mpi/predict/modelled/rng.h"

/* A key after this many heavier ones has at most a quarter of a node's share of the rows, on the
 * largest cluster. */
enum { KEYS_WORTH_LISTING = 1 << 18 };

/* Which keys have rows on one side says nothing about the other. */
typedef struct {
    uint64_t keys;
    uint64_t rows[SIDES];  /* of all the keys together; fewer than `keys` leave some without */
    bool at_random[SIDES]; /* each row draws its key; otherwise the counts are as even as can be */
} KeyClass;

/* The share of the keys that have rows on a side. */
double key_class_presence(const KeyClass *class, Side side);

/* A made-up key for member `index` of the class with this number. */
uint64_t key_class_key(size_t number, uint64_t index);

/* How many of a side's rows fall on places that have these numbers of the keys. */
void key_class_split_rows(const KeyClass *class, Side side, Rng *rng, BinSizes keys,
                          uint64_t *rows);

/* What each node gets of a class that is hashed. */
typedef struct {
    uint64_t *keys, *rows[SIDES];
} KeyClassParts;

KeyClassParts key_class_parts_new(uint32_t nodes);
void key_class_parts_free(KeyClassParts *parts);

/* `nodes` has their shares of the hash range. The same arguments give the same parts. */
void key_class_hash(const KeyClass *classes, size_t number, uint64_t seed, BinSizes nodes,
                    const KeyClassParts *parts);

/* The same with nothing left to chance. */
void key_class_spread(const KeyClass *classes, size_t number, BinSizes nodes,
                      const KeyClassParts *parts);
