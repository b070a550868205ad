#include "kernels/join/dense_index.h"

#include "kernels/base/heartbeat.h"
#include "kernels/base/numbers.h"
#include "kernels/rows/tuple.h"
#include "kernels/simd/loops.h"

/* Up to here the slots take no more room than a hash table and the tuples that it points to. */
enum { MOST_SLOTS_PER_ROW = 8, FREE_SLOTS = 16384 };

static void find_range(DenseIndex *index, const Row *rows, size_t count) {
    Word least = INT64_MAX;
    Word most = INT64_MIN;
#pragma omp parallel for reduction(min : least) reduction(max : most)
    for (size_t i = 0; i < count; i++) {
        Word key = (Word)rows[i].key;
        least = key < least ? key : least;
        most = key > most ? key : most;
    }
    index->first_key = (uint64_t)least;
    index->key_range = count ? min_u64((uint64_t)most - (uint64_t)least, UINT64_MAX - 1) + 1 : 0;
}

/* Two threads write the same slot only if a key repeats, and then its words are never read. */
static void fill_slot(const DenseIndex *index, Row row, const uint16_t *offsets) {
    uint64_t slot = row.key - index->first_key;
    __atomic_store_n(&index->filled[slot], 1, __ATOMIC_RELAXED);
    for (size_t word = 0; word < index->width; word++) {
        __atomic_store_n(&index->slots[slot * index->width + word],
                         ((const Word *)tuple_at(row.ref))[offsets[word]], __ATOMIC_RELAXED);
    }
}

/* Returns how many slots are filled. */
static size_t fill_slots(const DenseIndex *index, const Row *rows, size_t count,
                         const uint16_t *offsets) {
    enum { MORSEL = 1 << 16 };
    size_t filled = 0;
#pragma omp parallel
    {
#pragma omp for
        for (size_t first = 0; first < index->key_range; first += MORSEL) {
            memset(index->filled + first, 0, min_u64(index->key_range - first, MORSEL));
        }
#pragma omp for schedule(dynamic)
        for (size_t first = 0; first < count; first += MORSEL) {
            const DenseIndex own = *index;
            for (size_t i = first, end = min_u64(first + MORSEL, count); i < end; i++) {
                fill_slot(&own, rows[i], offsets);
            }
            heartbeat();
        }
#pragma omp for reduction(+ : filled)
        for (size_t slot = 0; slot < index->key_range; slot++) {
            filled += index->filled[slot];
        }
    }
    return filled;
}

bool dense_index_build(DenseIndex *index, Pool *pool, const Row *rows, size_t count,
                       const uint16_t *offsets, size_t width, bool must_be_unique) {
    *index = (DenseIndex){.width = width};
    find_range(index, rows, count);
    if (index->key_range > min_u64(count * MOST_SLOTS_PER_ROW + FREE_SLOTS, UINT32_MAX) ||
        (must_be_unique && index->key_range < count)) {
        return false;
    }
    index->bytes = index->key_range * (width * sizeof(Word) + 1) + 1;
    index->slots = index->bytes <= pool_free_bytes(pool) / 2 ? pool_try(pool, index->bytes) : NULL;
    if (!index->slots) {
        return false;
    }
    index->filled = (uint8_t *)(index->slots + index->key_range * width);
    size_t filled = fill_slots(index, rows, count, offsets);
    if (must_be_unique && filled < count) {
        dense_index_free(index, pool);
        return false;
    }
    index->filled = filled == index->key_range ? NULL : index->filled;
    return true;
}

void dense_index_free(DenseIndex *index, Pool *pool) {
    pool_give(pool, index->slots, index->bytes);
    *index = (DenseIndex){0};
}

size_t dense_index_look_up(const DenseIndex *index, const Word *keys, size_t count,
                           uint64_t *slots) {
    DenseSlots dense = {index->first_key, index->key_range, (uintptr_t)index->slots,
                        (uint32_t)(index->width * sizeof(Word))};
    size_t found = loops->address_slots(keys, count, dense, slots);
    if (dense.key_range * dense.slot_bytes > CACHED_BYTES) {
        for (size_t i = 0; i < count; i++) {
            __builtin_prefetch(tuple_at(slots[i]), 0, 2);
        }
    }
    const uint8_t *filled = index->filled;
    for (size_t i = 0; filled && i < count; i++) {
        uint64_t has = slots[i] != NO_ROW;
        uint64_t is_empty = has & !filled[((uint64_t)keys[i] - dense.first_key) & -has];
        slots[i] &= is_empty - 1;
        found -= is_empty;
    }
    return found;
}
