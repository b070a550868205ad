#include "mpi/predict/modelled/rng.h"

#include "kernels/base/hash.h"
#include "kernels/base/numbers.h"
#include "kernels/rows/word.h"

#include <math.h>

Rng rng_open(uint64_t seed, uint64_t stream) {
    return (Rng){hash_seeded(seed, ~stream), 0};
}

static double next_fraction(Rng *rng) {
    return rng_fraction_of(hash_seeded(rng->salt, rng->draws++));
}

/* Inverts the binomial distribution function, in about as many steps as the result. */
static uint64_t count_few(Rng *rng, uint64_t trials, double chance) {
    double term = exp((double)trials * log1p(-chance));
    double left = next_fraction(rng);
    uint64_t count = 0;
    for (; left > term && term > 0 && count < trials; count++) {
        left -= term;
        term *= (double)(trials - count) / (double)(count + 1) * chance / (1 - chance);
    }
    return count;
}

/* A normal approximation with a correction for skewness, because the busiest node is far out in
 * the tail. */
static uint64_t count_many(Rng *rng, uint64_t trials, double chance) {
    double radius = sqrt(-2 * log(1 - next_fraction(rng)));
    double normal = radius * cos(2 * M_PI * next_fraction(rng));
    double mean = (double)trials * chance;
    double count =
        mean + normal * sqrt(mean * (1 - chance)) + (normal * normal - 1) * (1 - 2 * chance) / 6;
    return min_u64((uint64_t)fmax(count + 0.5, 0), trials);
}

uint64_t rng_binomial(Rng *rng, uint64_t trials, double chance) {
    enum { MANY = 16 };
    double rarer = fmin(chance, 1 - chance);
    uint64_t count = rarer <= 0 || trials == 0       ? 0
                     : (double)trials * rarer < MANY ? count_few(rng, trials, rarer)
                                                     : count_many(rng, trials, rarer);
    return chance > 0.5 ? trials - count : count;
}

uint64_t rng_scale(Rng *rng, uint64_t amount, uint64_t part, uint64_t whole) {
    uint64_t nudge = (uint64_t)(next_fraction(rng) * (double)whole);
    return whole ? (uint64_t)(((Wide)amount * part + nudge) / whole) : 0;
}

static uint64_t size_of(BinSizes places, size_t index) {
    return places.sizes ? places.sizes[index] : 1;
}

static uint64_t size_of_all(BinSizes places) {
    uint64_t total = 0;
    for (size_t i = 0; i < places.count; i++) {
        total += size_of(places, i);
    }
    return total;
}

void rng_multinomial(Rng *rng, uint64_t items, BinSizes places, uint64_t *parts) {
    uint64_t later = size_of_all(places);
    for (size_t i = 0; i < places.count; i++) {
        uint64_t size = size_of(places, i);
        parts[i] = size ? rng_binomial(rng, items, (double)size / (double)later) : 0;
        items -= parts[i];
        later -= size;
    }
}

/* Approximates each hypergeometric draw by the nearest binomial one. */
void rng_hypergeometric(Rng *rng, uint64_t items, BinSizes places, uint64_t *parts) {
    uint64_t later = size_of_all(places);
    for (size_t i = 0; i < places.count; i++) {
        uint64_t size = size_of(places, i);
        uint64_t most = min_u64(size, items);
        uint64_t count =
            most ? rng_binomial(rng, most, (double)max_u64(size, items) / (double)later) : 0;
        later -= size;
        parts[i] = clamp_u64(count, items - min_u64(items, later), most);
        items -= parts[i];
    }
}
