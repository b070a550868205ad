#include "kernels/base/key_index.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <stdlib.h>

void key_index_reserve(KeyIndex *index, size_t count) {
    if (index->slots && 2 * count <= index->mask + 1) {
        return;
    }
    size_t slot_count = (size_t)1 << bits_for(max_u64(2 * count, 16));
    KeyIndex larger = {memory_new(slot_count, sizeof(KeySlot)), slot_count - 1, index->count};
    for (size_t at = 0; index->slots && at <= index->mask; at++) {
        if (index->slots[at].number_plus_one) {
            KeySlot slot = index->slots[at];
            *key_index_slot(&larger, slot.key, hash_mix(slot.key)) = slot;
        }
    }
    free(index->slots);
    *index = larger;
}

size_t key_index_add(KeyIndex *index, uint64_t key) {
    key_index_reserve(index, index->count + 1);
    KeySlot *slot = key_index_slot(index, key, hash_mix(key));
    if (!slot->number_plus_one) {
        *slot = (KeySlot){key, ++index->count};
    }
    return slot->number_plus_one - 1;
}

void key_index_free(KeyIndex *index) {
    free(index->slots);
    *index = (KeyIndex){0};
}
