/* PostgreSQL's hash of a value, which Greenplum, GaussDB and Citus have inherited: Bob Jenkins's
 * lookup3, with another start and with the tail's last word shifted. */
#pragma once

#include "datasets/databases/database.h"
#include "kernels/base/numbers.h"

typedef struct {
    uint32_t a, b, c;
} Lookup3;

static inline void lookup3_mix_step(uint32_t *x, uint32_t y, uint32_t *z, unsigned turn) {
    *x = (*x - *z) ^ rotate_left(*z, turn);
    *z += y;
}

static inline Lookup3 lookup3_mix(Lookup3 s) {
    lookup3_mix_step(&s.a, s.b, &s.c, 4);
    lookup3_mix_step(&s.b, s.c, &s.a, 6);
    lookup3_mix_step(&s.c, s.a, &s.b, 8);
    lookup3_mix_step(&s.a, s.b, &s.c, 16);
    lookup3_mix_step(&s.b, s.c, &s.a, 19);
    lookup3_mix_step(&s.c, s.a, &s.b, 4);
    return s;
}

static inline uint32_t lookup3_final_step(uint32_t x, uint32_t y, unsigned turn) {
    return (x ^ y) - rotate_left(y, turn);
}

static inline uint64_t lookup3_finish(Lookup3 s) {
    s.c = lookup3_final_step(s.c, s.b, 14);
    s.a = lookup3_final_step(s.a, s.c, 11);
    s.b = lookup3_final_step(s.b, s.a, 25);
    s.c = lookup3_final_step(s.c, s.b, 16);
    s.a = lookup3_final_step(s.a, s.c, 4);
    s.b = lookup3_final_step(s.b, s.a, 14);
    s.c = lookup3_final_step(s.c, s.b, 24);
    return (uint64_t)s.b << 32 | s.c;
}

static inline Lookup3 lookup3_start(size_t length, uint64_t seed) {
    uint32_t word = 0x9e3779b9U + (uint32_t)length + 3923095U;
    return seed ? lookup3_mix((Lookup3){word + (uint32_t)(seed >> 32), word + (uint32_t)seed, word})
                : (Lookup3){word, word, word};
}

uint64_t postgres_hash_text(Span text, uint64_t seed);

/* The extended hash. With a seed of 0, its low half is the plain one. */
static inline uint64_t postgres_hash(const Datum *value, uint64_t seed) {
    if (value->type == TYPE_TEXT) {
        return postgres_hash_text(value->text, seed);
    }
    /* The halves are folded so that an int8 that fits an int4 hashes like it. */
    int64_t number = value->number - (value->type == TYPE_DATE ? POSTGRES_EPOCH_DAYS : 0);
    uint32_t high = (uint32_t)((uint64_t)number >> 32);
    Lookup3 s = lookup3_start(sizeof(uint32_t), seed);
    s.a += (uint32_t)number ^ (number < 0 ? ~high : high);
    return lookup3_finish(s);
}

static inline uint32_t postgres_hash32(const Datum *value) {
    return (uint32_t)postgres_hash(value, 0);
}
