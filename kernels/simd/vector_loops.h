/* The loops over a query's vectors. Most are plain C, which the compiler vectorises for each
 * instruction set. */
#pragma once

#include "kernels/base/numbers.h"
#include "kernels/rows/vectors.h"
#include "kernels/simd/lanes.h"

static size_t address_slots(const Word *keys, size_t count, DenseSlots dense,
                            uint64_t *restrict addresses) {
    LINE_ALIGNED uint64_t filled[VECTOR_ROWS];
    for (size_t i = 0; dense.filled && i < count; i++) {
        filled[i] =
            dense.filled[min_u64((uint64_t)keys[i] - dense.first_key, dense.key_range - 1) / 64];
    }
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t slot = (uint64_t)keys[i] - dense.first_key;
        uint64_t has = (slot < dense.key_range) & (dense.filled ? filled[i] >> slot % 64 : 1);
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

static void fold_keys(uint64_t *restrict keys, const Word *words, size_t count, uint64_t salt) {
    for (size_t i = 0; i < count; i++) {
        keys[i] = key_fold(keys[i], words[i], salt);
    }
}

static size_t list_between(const uint32_t *numbers, size_t count, NumberRange range, uint32_t first,
                           uint32_t *restrict listed) {
    LINE_ALIGNED uint64_t is_outside[BATCH_ROOM];
    LINE_ALIGNED uint64_t places[BATCH_ROOM];
    for (size_t i = 0; i < count; i++) {
        is_outside[i] =
            (numbers[i] - range.least > range.most - range.least) | (numbers[i] == range.except);
    }
    size_t found = list_without(is_outside, count, 0, 1, places);
    for (size_t i = 0; i < found; i++) {
        listed[i] = first + (uint32_t)places[i];
    }
    return found;
}
