#include "kernels/join/dense_index.h"

#include "kernels/base/bits.h"
#include "kernels/base/numbers.h"
#include "kernels/simd/loops.h"

#include <omp.h>
#include <string.h>

size_t dense_index_bytes(uint64_t key_range, size_t width) {
    return (key_range * width + 2 * bits_words(key_range)) * sizeof(Word);
}

static size_t cold_bytes(const DenseIndex *index) {
    return index->key_range * index->cold_width * sizeof(Word);
}

bool dense_index_open(DenseIndex *index, Pool *pool) {
    index->slots = pool_try(pool, dense_index_bytes(index->key_range, index->width));
    index->cold = index->cold_width ? pool_try(pool, cold_bytes(index)) : NULL;
    if (!index->slots || (index->cold_width && !index->cold)) {
        dense_index_free(index, pool);
        return false;
    }
    size_t words = bits_words(index->key_range);
    index->filled =
        memset(index->slots + index->key_range * index->width, 0, 2 * words * sizeof(uint64_t));
    index->matched = index->filled + words;
    return true;
}

void dense_index_drop_cold(DenseIndex *index, Pool *pool) {
    pool_give(pool, index->cold, cold_bytes(index));
    index->cold = NULL;
}

void dense_index_free(DenseIndex *index, Pool *pool) {
    dense_index_drop_cold(index, pool);
    pool_give(pool, index->slots, dense_index_bytes(index->key_range, index->width));
    index->slots = NULL;
}

/* Sets the bits, and returns the word as it was. Reading first avoids contention for a repeated
 * key. */
static inline uint64_t claim_slots(uint64_t *word, uint64_t bits, bool is_shared) {
    uint64_t before = __atomic_load_n(word, __ATOMIC_RELAXED);
    if (is_shared) {
        return bits & ~before ? __atomic_fetch_or(word, bits, __ATOMIC_RELAXED) : before;
    }
    *word = before | bits;
    return before;
}

/* Rows often come in the order of their keys, and neighbours then share one atomic operation. */
static size_t list_fresh(const DenseIndex *index, const uint32_t *slots, uint32_t total,
                         uint32_t *restrict fresh, uint32_t *restrict repeated) {
    bool is_shared = omp_get_num_threads() > 1;
    size_t count = 0;
    vector_list_all(fresh, total);
    for (uint32_t i = 0; i < total;) {
        uint32_t word = slots[i] / 64;
        uint32_t end = i;
        uint64_t bits = 0;
        for (; end < total && slots[end] / 64 == word; end++) {
            bits |= (uint64_t)1 << slots[end] % 64;
        }
        uint64_t taken = claim_slots(&index->filled[word], bits, is_shared);
        /* While no row has repeated, `fresh` is right as it is. */
        if (count == i && (uint32_t)__builtin_popcountll(bits & ~taken) == end - i) {
            count = i = end;
        }
        for (; i < end; i++) {
            fresh[count] = repeated[i - count] = i;
            count += ~taken >> slots[i] % 64 & 1;
            taken |= (uint64_t)1 << slots[i] % 64;
        }
    }
    return count;
}

static void write_words(Word *restrict array, size_t width, const Word *const *columns,
                        const uint32_t *slots, const uint32_t *listed, size_t count) {
    for (size_t word = 0; word < width; word++) {
        vector_prefetch_next(columns[word], count);
        for (size_t i = 0; i < count; i++) {
            array[slots[listed[i]] * width + word] = columns[word][listed[i]];
        }
    }
}

size_t dense_index_add(const DenseIndex *index, const uint64_t *keys, Vectors words,
                       uint32_t *repeated) {
    uint32_t slots[VECTOR_ROWS];
    for (size_t i = 0; i < words.count; i++) {
        slots[i] = (uint32_t)(keys[i] - index->first_key);
    }
    uint32_t fresh[VECTOR_ROWS];
    size_t count = list_fresh(index, slots, (uint32_t)words.count, fresh, repeated);
    write_words(index->slots, index->width, words.columns, slots, fresh, count);
    write_words(index->cold, index->cold_width, words.columns + index->width, slots, fresh, count);
    return words.count - count;
}

size_t dense_index_look_up(const DenseIndex *index, const uint64_t *keys, size_t count, bool marks,
                           uint64_t *addresses) {
    DenseSlots dense = {index->first_key, index->key_range, (uintptr_t)index->slots,
                        (uint32_t)(index->width * sizeof(Word)),
                        index->is_full ? NULL : index->filled};
    size_t found = loops->address_slots((const Word *)keys, count, dense, addresses);
    for (size_t i = 0; marks && i < count; i++) {
        if (addresses[i] != NO_ROW) {
            bits_add(index->matched, keys[i] - dense.first_key);
        }
    }
    return found;
}
