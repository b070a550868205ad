/* Seeded random draws of how many rows fall where. Their time does not depend on the number of
 * rows. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t salt, draws;
} Rng;

/* Each purpose has its own stream, so that keys are placed identically under every plan. The
 * streams of the classes follow the last. */
enum { RNG_FOR_COUNTS, RNG_FOR_STORAGE, RNG_FOR_ROUTING, RNG_FOR_CLASSES };

Rng rng_open(uint64_t seed, uint64_t stream);

/* From 0 to below 1. */
static inline double rng_fraction_of(uint64_t hash) {
    return (double)(hash >> 11) * 0x1p-53;
}

/* How many of the trials succeed. */
uint64_t rng_binomial(Rng *rng, uint64_t trials, double chance);

/* amount * part / whole, with stochastic rounding so that the mean is exact. */
uint64_t rng_scale(Rng *rng, uint64_t amount, uint64_t part, uint64_t whole);

/* The sizes of `count` bins; NULL if they are equal. */
typedef struct {
    const uint64_t *sizes;
    size_t count;
} BinSizes;

/* Each item falls in a bin with a probability proportional to its size. `parts` receives the
 * counts. */
void rng_multinomial(Rng *rng, uint64_t items, BinSizes places, uint64_t *parts);

/* The same without replacement: a bin takes at most its size. The bins must have room for all
 * items. */
void rng_hypergeometric(Rng *rng, uint64_t items, BinSizes places, uint64_t *parts);
