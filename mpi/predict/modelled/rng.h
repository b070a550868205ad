/* Draws how rows fall when chance decides, in a time that does not depend on how many they are. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t salt, draws;
} Rng;

/* Each has a stream of its own, so that keys fall alike under every plan. Classes follow on. */
enum { RNG_FOR_COUNTS, RNG_FOR_STORAGE, RNG_FOR_ROUTING, RNG_FOR_CLASSES };

Rng rng_open(uint64_t seed, uint64_t stream);

/* From 0 to below 1. */
static inline double rng_fraction_of(uint64_t hash) {
    return (double)(hash >> 11) * 0x1p-53;
}

/* How many of the trials succeed. */
uint64_t rng_binomial(Rng *rng, uint64_t trials, double chance);

/* amount * part / whole, rounded up or down so that the mean is right. */
uint64_t rng_scale(Rng *rng, uint64_t amount, uint64_t part, uint64_t whole);

/* Rounds a series of amounts so that their sum stays right. `owed` starts at 0. */
static inline uint64_t rng_round_with_carry(double *owed, double amount) {
    uint64_t whole = (uint64_t)(*owed + amount + 0.5);
    *owed += amount - (double)whole;
    return whole;
}

/* The sizes of `count` places; NULL if they are alike. */
typedef struct {
    const uint64_t *sizes;
    size_t count;
} BinSizes;

/* Each item falls on a place with a chance that follows its size. `parts` gets their numbers. */
void rng_multinomial(Rng *rng, uint64_t items, BinSizes places, uint64_t *parts);

/* The same where each item takes up one of the size. The places must have room for all. */
void rng_hypergeometric(Rng *rng, uint64_t items, BinSizes places, uint64_t *parts);
