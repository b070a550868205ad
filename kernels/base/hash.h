/* Hash functions. Results and stored figures depend on them, so they take no per-process seed. */
#pragma once

#include <stdint.h>

static const uint64_t HASH_MIX_FACTOR = 0xd6e8feb86659fd93U;

/* A bijection in which every output bit depends on every input bit. */
static inline uint64_t hash_mix(uint64_t value) {
    value ^= value >> 32;
    value *= HASH_MIX_FACTOR;
    value ^= value >> 32;
    value *= HASH_MIX_FACTOR;
    return value ^ (value >> 32);
}

/* The value whose hash_mix this is. */
static inline uint64_t hash_unmix(uint64_t hash) {
    hash ^= hash >> 32;
    hash *= 0xcfee444d8b59a89bU;
    hash ^= hash >> 32;
    hash *= 0xcfee444d8b59a89bU;
    return hash ^ (hash >> 32);
}

/* One of many independent hashes of `value`, chosen by `seed`. */
static inline uint64_t hash_seeded(uint64_t seed, uint64_t value) {
    return hash_mix(value + hash_mix(seed + 1) * 0x9e3779b97f4a7c15U);
}

/* Maps the top 32 bits of a hash evenly onto 0..count-1. Of a key's hash_mix, these bits pick the
 * node; the low 32 are left for the memory pass and the cache partition. */
static inline uint32_t hash_pick(uint64_t hash, uint32_t count) {
    return (uint32_t)(((hash >> 32) * count) >> 32);
}
