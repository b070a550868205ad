#include "kernels/join/dense_index.h"

#include "kernels/base/numbers.h"
#include "kernels/simd/loops.h"

#include <omp.h>
#include <string.h>

static size_t slot_bytes(const DenseIndex *index) {
    return index->key_range * (index->width * sizeof(Word) + 1);
}

static size_t cold_bytes(const DenseIndex *index) {
    return index->key_range * index->cold_width * sizeof(Word);
}

bool dense_index_open(DenseIndex *index, Pool *pool) {
    enum { MORSEL = 1 << 18 };
    index->slots = pool_try(pool, slot_bytes(index));
    index->cold = index->cold_width ? pool_try(pool, cold_bytes(index)) : NULL;
    if (!index->slots || (index->cold_width && !index->cold)) {
        dense_index_free(index, pool);
        return false;
    }
    index->states = (uint8_t *)(index->slots + index->key_range * index->width);
#pragma omp parallel for if (index->key_range > MORSEL)
    for (size_t first = 0; first < index->key_range; first += MORSEL) {
        memset(index->states + first, SLOT_EMPTY, min_u64(index->key_range - first, MORSEL));
    }
    return true;
}

void dense_index_drop_cold(DenseIndex *index, Pool *pool) {
    pool_give(pool, index->cold, cold_bytes(index));
    index->cold = NULL;
}

void dense_index_free(DenseIndex *index, Pool *pool) {
    dense_index_drop_cold(index, pool);
    pool_give(pool, index->slots, slot_bytes(index));
    index->slots = NULL;
}

/* Returns whether the slot was empty. Reading first avoids contention for a repeated key. */
static inline bool claim_slot(uint8_t *state, bool is_shared) {
    if (is_shared) {
        return !__atomic_load_n(state, __ATOMIC_RELAXED) &&
               !__atomic_exchange_n(state, SLOT_FILLED, __ATOMIC_RELAXED);
    }
    bool was_empty = *state == SLOT_EMPTY;
    *state = SLOT_FILLED;
    return was_empty;
}

static void write_words(Word *restrict array, size_t width, const Word *const *columns,
                        const uint32_t *slots, const uint32_t *listed, size_t count) {
    for (size_t word = 0; word < width; word++) {
        for (size_t i = 0; i < count; i++) {
            array[slots[listed[i]] * width + word] = columns[word][listed[i]];
        }
    }
}

size_t dense_index_add(const DenseIndex *index, const uint64_t *keys, Vectors words,
                       uint32_t *repeated) {
    uint8_t *restrict states = index->states;
    bool is_shared = omp_get_num_threads() > 1;
    uint32_t slots[VECTOR_ROWS];
    for (size_t i = 0; i < words.count; i++) {
        slots[i] = (uint32_t)(keys[i] - index->first_key);
    }
    /* An atomic exchange waits for its line, so the lines are fetched together beforehand. */
    for (size_t i = 0; is_shared && index->key_range > CACHED_BYTES && i < words.count; i++) {
        __builtin_prefetch(&states[slots[i]], 1);
    }
    uint32_t fresh[VECTOR_ROWS];
    size_t count = 0;
    for (uint32_t i = 0; i < words.count; i++) {
        fresh[count] = repeated[i - count] = i;
        count += claim_slot(&states[slots[i]], is_shared);
    }
    write_words(index->slots, index->width, words.columns, slots, fresh, count);
    write_words(index->cold, index->cold_width, words.columns + index->width, slots, fresh, count);
    return words.count - count;
}

/* Marking a slot again would bounce a hot one's cache line between threads. */
static void mark_slots(const DenseIndex *index, const uint64_t *keys, size_t count,
                       const uint64_t *addresses) {
    for (size_t i = 0; i < count; i++) {
        uint8_t *state = &index->states[addresses[i] == NO_ROW ? 0 : keys[i] - index->first_key];
        if ((addresses[i] != NO_ROW) & (__atomic_load_n(state, __ATOMIC_RELAXED) == SLOT_FILLED)) {
            __atomic_store_n(state, SLOT_MATCHED, __ATOMIC_RELAXED);
        }
    }
}

size_t dense_index_look_up(const DenseIndex *index, const uint64_t *keys, size_t count, bool marks,
                           uint64_t *addresses) {
    DenseSlots dense = {index->first_key, index->key_range, (uintptr_t)index->slots,
                        (uint32_t)(index->width * sizeof(Word))};
    size_t found = loops->address_slots((const Word *)keys, count, dense, addresses);
    const uint8_t *states = index->is_full ? NULL : index->states;
    for (size_t i = 0; states && i < count; i++) {
        uint64_t has = addresses[i] != NO_ROW;
        uint64_t is_empty = has & (states[(keys[i] - dense.first_key) & -has] == SLOT_EMPTY);
        addresses[i] &= is_empty - 1;
        found -= is_empty;
    }
    if (marks) {
        mark_slots(index, keys, count, addresses);
    }
    return found;
}
