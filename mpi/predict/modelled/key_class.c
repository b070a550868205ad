#include "mpi/predict/modelled/key_class.h"

#include "kernels/base/hash.h"
#include "kernels/base/memory.h"

#include <math.h>
#include <stdlib.h>

double key_class_presence(const KeyClass *class, Side side) {
    double mean = (double)class->rows[side] / fmax((double)class->keys, 1);
    return class->at_random[side] ? -expm1(-mean) : fmin(mean, 1);
}

uint64_t key_class_key(size_t number, uint64_t index) {
    return hash_seeded(number, index);
}

void key_class_split_rows(const KeyClass *class, Side side, Rng *rng, BinSizes keys,
                          uint64_t *rows) {
    if (class->at_random[side] || class->keys == 0) {
        rng_multinomial(rng, class->rows[side], keys, rows);
        return;
    }
    rng_hypergeometric(rng, class->rows[side] % class->keys, keys, rows);
    for (size_t i = 0; i < keys.count; i++) {
        rows[i] += class->rows[side] / class->keys * keys.sizes[i];
    }
}

KeyClassParts key_class_parts_new(uint32_t nodes) {
    uint64_t *counts = memory_new((1 + SIDES) * (size_t)nodes, sizeof *counts);
    return (KeyClassParts){counts, {counts + nodes, counts + 2 * (size_t)nodes}};
}

void key_class_parts_free(KeyClassParts *parts) {
    free(parts->keys);
}

void key_class_hash(const KeyClass *classes, size_t number, uint64_t seed, BinSizes nodes,
                    const KeyClassParts *parts) {
    Rng rng = rng_open(seed, RNG_FOR_CLASSES + number);
    rng_multinomial(&rng, classes[number].keys, nodes, parts->keys);
    for (Side side = LEFT; side < SIDES; side++) {
        key_class_split_rows(&classes[number], side, &rng, (BinSizes){parts->keys, nodes.count},
                             parts->rows[side]);
    }
}

/* The parts add up to the whole, and rows are split in proportion to keys. */
static void split_evenly(uint64_t amount, BinSizes places, uint64_t *parts) {
    Rng rng = rng_open(amount, RNG_FOR_CLASSES);
    uint64_t whole = 0;
    for (size_t i = 0; i < places.count; i++) {
        whole += places.sizes[i];
    }
    for (size_t i = 0; i < places.count; i++) {
        parts[i] = rng_scale(&rng, amount, places.sizes[i], whole);
        amount -= parts[i];
        whole -= places.sizes[i];
    }
}

void key_class_spread(const KeyClass *classes, size_t number, BinSizes nodes,
                      const KeyClassParts *parts) {
    split_evenly(classes[number].keys, nodes, parts->keys);
    for (Side side = LEFT; side < SIDES; side++) {
        split_evenly(classes[number].rows[side], (BinSizes){parts->keys, nodes.count},
                     parts->rows[side]);
    }
}
