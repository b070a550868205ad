/* The loops over a query's vectors that turn keys into slots. They are plain C, which the compiler
 * vectorises for each instruction set. */
#pragma once

#include "kernels/rows/vectors.h"
#include "kernels/simd/lanes.h"

static size_t address_slots(const Word *keys, size_t count, DenseSlots dense,
                            uint64_t *restrict addresses) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t slot = (uint64_t)keys[i] - dense.first_key;
        uint64_t has = slot < dense.key_range;
        addresses[i] = (dense.address + (slot & UINT32_MAX) * dense.slot_bytes) & -has;
        found += has;
    }
    return found;
}

static void add_digit(const Word *keys, size_t count, Word zero, uint64_t base,
                      uint64_t *restrict numbers) {
    for (size_t i = 0; i < count; i++) {
        numbers[i] = (numbers[i] & UINT32_MAX) * (uint32_t)base +
                     (uint64_t)((keys[i] > zero ? keys[i] : zero) - zero);
    }
}
