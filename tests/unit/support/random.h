/* The test library, and seeded random numbers. */
#pragma once

#include "kernels/base/hash.h"
#include "kernels/base/numbers.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Seeded, and the same on every rank. */
typedef struct {
    uint64_t state;
} Random;

static inline uint64_t random_next(Random *random) {
    return hash_seeded(7, random->state++);
}

static inline uint64_t random_below(Random *random, uint64_t count) {
    return random_next(random) % count;
}

static inline bool one_in(Random *random, uint64_t count) {
    return random_below(random, count) == 0;
}

/* How many random cases to try: PROPERTY_FACTOR times the usual. */
uint64_t case_count(uint64_t usual);
