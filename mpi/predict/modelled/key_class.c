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

void key_class_deal_rows(const KeyClass *class, Side side, Luck *luck, Shares keys,
                         uint64_t *rows) {
    if (class->at_random[side] || class->keys == 0) {
        luck_deal(luck, class->rows[side], keys, rows);
        return;
    }
    luck_fill(luck, class->rows[side] % class->keys, keys, rows);
    for (size_t i = 0; i < keys.count; i++) {
        rows[i] += class->rows[side] / class->keys * keys.sizes[i];
    }
}

ClassParts class_parts_new(uint32_t nodes) {
    uint64_t *counts = memory_new((1 + SIDES) * (size_t)nodes, sizeof *counts);
    return (ClassParts){counts, {counts + nodes, counts + 2 * (size_t)nodes}};
}

void class_parts_free(ClassParts *parts) {
    free(parts->keys);
}

void key_class_hash(const KeyClass *classes, size_t number, uint64_t seed, Shares nodes,
                    const ClassParts *parts) {
    Luck luck = luck_open(seed, LUCK_OF_CLASSES + number);
    luck_deal(&luck, classes[number].keys, nodes, parts->keys);
    for (Side side = LEFT; side < SIDES; side++) {
        key_class_deal_rows(&classes[number], side, &luck, (Shares){parts->keys, nodes.count},
                            parts->rows[side]);
    }
}

/* The parts add up, and the rows follow the keys. */
static void split_evenly(uint64_t amount, Shares places, uint64_t *parts) {
    Luck luck = luck_open(amount, LUCK_OF_CLASSES);
    uint64_t whole = 0;
    for (size_t i = 0; i < places.count; i++) {
        whole += places.sizes[i];
    }
    for (size_t i = 0; i < places.count; i++) {
        parts[i] = luck_part(&luck, amount, places.sizes[i], whole);
        amount -= parts[i];
        whole -= places.sizes[i];
    }
}

void key_class_spread(const KeyClass *classes, size_t number, Shares nodes,
                      const ClassParts *parts) {
    split_evenly(classes[number].keys, nodes, parts->keys);
    for (Side side = LEFT; side < SIDES; side++) {
        split_evenly(classes[number].rows[side], (Shares){parts->keys, nodes.count},
                     parts->rows[side]);
    }
}
