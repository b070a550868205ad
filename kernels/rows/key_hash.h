/* The hash by which a rank assigns its own rows to passes, partitions and buckets. It is
 * independent of the one that picks a node, and uses only 32-bit multiplications, which every
 * vector instruction set has. That makes it cheaper to recompute at each step than to store. */
#pragma once

#include <stdint.h>

static const uint32_t KEY_HASH_LOW = 0x9e3779b1U, KEY_HASH_HIGH = 0x85ebca77U;

/* Each choice scrambles the hash by an odd factor of its own, so that they are independent. */
static const uint32_t PASS_FACTOR = 0xc2b2ae3dU, PARTITION_FACTOR = 0x2545f491U,
                      BLOOM_WORD_FACTOR = 0x27d4eb2fU, BLOOM_BITS_FACTOR = 0x165667b1U;

/* Picks one of `count` things. */
typedef struct {
    uint32_t factor, count;
} Picker;

static inline uint32_t key_pick(Picker picker, uint64_t key) {
    uint64_t sum = (key & UINT32_MAX) * KEY_HASH_LOW + (key >> 32) * KEY_HASH_HIGH;
    uint32_t scrambled = (uint32_t)(sum ^ (sum >> 32)) * picker.factor;
    return (uint32_t)(((uint64_t)scrambled * picker.count) >> 32);
}

static inline Picker partition_picker(uint32_t partitions) {
    return (Picker){PARTITION_FACTOR, partitions};
}

/* Uses the hash bits that follow those which chose among `partitions`. */
static inline Picker bucket_picker(uint32_t partitions, uint32_t buckets) {
    return (Picker){PARTITION_FACTOR * partitions, buckets};
}
