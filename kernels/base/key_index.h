/* Numbers distinct 64-bit keys 0, 1, 2, ... in order of arrival, so that facts about them can live
 * in plain arrays. This is for statistics and plans; the join has its own table. */
#pragma once

#include "kernels/base/hash.h"

#include <stddef.h>

#define KEY_ABSENT SIZE_MAX

typedef struct {
    uint64_t key;
    size_t number_plus_one; /* zero marks a free slot, as no key value can */
} KeySlot;

/* Starts zeroed, and grows as needed. */
typedef struct {
    KeySlot *slots;
    size_t mask;
    size_t count;
} KeyIndex;

/* Makes room for `count` keys at once, which spares the growing. */
void key_index_reserve(KeyIndex *index, size_t count);

/* The key's number; a new key gets the count of keys before it. */
size_t key_index_add(KeyIndex *index, uint64_t key);

void key_index_free(KeyIndex *index);

/* The slot that holds `key`, or else the free one where it belongs. `hash` is hash_mix(key); its
 * low half will do for an index of under 2^31 keys. */
static inline KeySlot *key_index_slot(const KeyIndex *index, uint64_t key, uint64_t hash) {
    size_t at = hash & index->mask;
    while (index->slots[at].number_plus_one && index->slots[at].key != key) {
        at = (at + 1) & index->mask;
    }
    return &index->slots[at];
}

/* The key's number, or KEY_ABSENT. */
static inline size_t key_index_find(const KeyIndex *index, uint64_t key) {
    return index->slots ? key_index_slot(index, key, hash_mix(key))->number_plus_one - 1
                        : KEY_ABSENT;
}

/* Starts loading the key's slot, for a loop that will ask for it a few turns later. */
static inline void key_index_prefetch(const KeyIndex *index, uint64_t key) {
    __builtin_prefetch(&index->slots[hash_mix(key) & index->mask]);
}
