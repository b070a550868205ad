/* Distributes a heavy key's rows evenly over the lines of its grid. Hashing gives a line of n
 * rows an error of sqrt(n), and each of those rows makes many pairs. Round robin would need a
 * counter that all threads and nodes share. Instead, the recount builds a histogram of the key's
 * hashed row ids. Its prefix sums give each row its position among the key's rows, to within a
 * few. */
#pragma once

#include "kernels/base/hash.h"
#include "kernels/rows/row.h"

#include <math.h>
#include <stdlib.h>

/* One key's rows on one side. */
typedef struct {
    const uint64_t *before; /* prefix sums: the rows in earlier slots, with the total at the end */
    uint32_t slots;
} Ranking;

typedef struct {
    Ranking (*keys)[SIDES];
    uint64_t *counts; /* what they point into */
} Rankings;

static inline void rankings_free(Rankings *rankings) {
    free(rankings->keys);
    free(rankings->counts);
}

/* `number` counts from 1. Number 0 stands for keys whose rows are simply hashed, and has one
 * slot. */
static inline Ranking rankings_get(const Rankings *rankings, uint32_t number, Side side) {
    return number ? rankings->keys[number - 1][side] : (Ranking){NULL, 1};
}

/* The variance of the number of rows on one line, given a histogram of `slots` slots. One slot
 * is plain hashing. */
static inline double ranking_variance(double rows, double lines, double slots) {
    return fmin(rows * (lines - 1) / (lines * lines), (rows / slots + 1) / 3);
}

static inline uint64_t ranking_salt(uint64_t seed, Side side) {
    return hash_seeded(seed, side);
}

/* Multiples of the golden ratio spread consecutive ids as evenly as round robin would. */
static inline uint64_t ranking_hash(uint64_t salt, uint64_t id) {
    return (id + salt) * 0x9e3779b97f4a7c15U;
}

/* Interpolates a row's position within its slot from its hash. */
static inline uint32_t ranking_line(Ranking ranking, uint64_t hash, uint32_t lines) {
    if (ranking.slots == 1) {
        return hash_pick(hash, lines);
    }
    const uint64_t *slot = ranking.before + hash_pick(hash, ranking.slots);
    double within = (uint32_t)((hash >> 32) * ranking.slots) * 0x1p-32;
    double rank = (double)slot[0] + (double)(slot[1] - slot[0]) * within;
    return (uint32_t)(rank * lines / (double)(ranking.before[ranking.slots] + 1));
}
