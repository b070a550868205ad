/* Small arithmetic that every layer needs. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define KIB ((uint64_t)1 << 10)
#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* By 1 to 31 bits. */
static inline uint32_t rotate_left(uint32_t word, unsigned bits) {
    return word << bits | word >> (32 - bits);
}

static inline uint64_t min_u64(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static inline uint64_t clamp_u64(uint64_t value, uint64_t low, uint64_t high) {
    return min_u64(max_u64(value, low), high);
}

static inline uint64_t divide_up(uint64_t value, uint64_t divisor) {
    return value / divisor + (value % divisor != 0);
}

static inline uint64_t round_up(uint64_t value, uint64_t multiple) {
    return divide_up(value, multiple) * multiple;
}

/* The fewest bits that tell `count` things apart. */
static inline unsigned bits_for(uint64_t count) {
    return count <= 1 ? 0 : 64 - (unsigned)__builtin_clzll(count - 1);
}

/* Where share `index` starts when `total` things are cut into `shares` even shares. */
static inline uint64_t share_start(uint64_t total, uint64_t index, uint64_t shares) {
    return total / shares * index + min_u64(index, total % shares);
}

/* Rounds a series of amounts, carrying the error forward so that their sum is kept. Starts zeroed.
 */
typedef struct {
    double owed;
} Rounding;

static inline uint64_t rounding_next(Rounding *rounding, double amount) {
    rounding->owed += amount;
    uint64_t whole = amount > 0 && rounding->owed > 0 ? (uint64_t)(rounding->owed + 0.5) : 0;
    rounding->owed -= (double)whole;
    return whole;
}
