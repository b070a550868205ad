/* Bob Jenkins's lookup3, with another start and with the tail's last word shifted. */
#include "datasets/databases/hashes/postgres_hash.h"

#include "kernels/base/numbers.h"

enum { BLOCK_BYTES = 12 };

typedef struct {
    uint32_t a, b, c;
} State;

static inline void mix_step(uint32_t *x, uint32_t y, uint32_t *z, unsigned turn) {
    *x = (*x - *z) ^ rotate_left(*z, turn);
    *z += y;
}

static inline State mix(State s) {
    mix_step(&s.a, s.b, &s.c, 4);
    mix_step(&s.b, s.c, &s.a, 6);
    mix_step(&s.c, s.a, &s.b, 8);
    mix_step(&s.a, s.b, &s.c, 16);
    mix_step(&s.b, s.c, &s.a, 19);
    mix_step(&s.c, s.a, &s.b, 4);
    return s;
}

static inline uint32_t final_step(uint32_t x, uint32_t y, unsigned turn) {
    return (x ^ y) - rotate_left(y, turn);
}

static inline uint64_t finish(State s) {
    s.c = final_step(s.c, s.b, 14);
    s.a = final_step(s.a, s.c, 11);
    s.b = final_step(s.b, s.a, 25);
    s.c = final_step(s.c, s.b, 16);
    s.a = final_step(s.a, s.c, 4);
    s.b = final_step(s.b, s.a, 14);
    s.c = final_step(s.c, s.b, 24);
    return (uint64_t)s.b << 32 | s.c;
}

static inline State start(size_t length, uint64_t seed) {
    uint32_t word = 0x9e3779b9U + (uint32_t)length + 3923095U;
    return seed ? mix((State){word + (uint32_t)(seed >> 32), word + (uint32_t)seed, word})
                : (State){word, word, word};
}

static uint64_t hash_text(Span text, uint64_t seed) {
    State s = start(text.length, seed);
    size_t at = 0;
    for (; at + BLOCK_BYTES <= text.length; at += BLOCK_BYTES) {
        uint32_t words[3];
        memcpy(words, text.data + at, sizeof words);
        s = mix((State){s.a + words[0], s.b + words[1], s.c + words[2]});
    }
    uint32_t tail[3] = {0};
    if (at < text.length) {
        memcpy(tail, text.data + at, text.length - at);
    }
    return finish((State){s.a + tail[0], s.b + tail[1], s.c + (tail[2] << 8)});
}

uint64_t postgres_hash(const Datum *value, uint64_t seed) {
    if (value->type == TYPE_TEXT) {
        return hash_text(value->text, seed);
    }
    /* The halves are folded so that an int8 that fits an int4 hashes like it. */
    int64_t number = value->number - (value->type == TYPE_DATE ? POSTGRES_EPOCH_DAYS : 0);
    uint32_t high = (uint32_t)((uint64_t)number >> 32);
    State s = start(sizeof(uint32_t), seed);
    s.a += (uint32_t)number ^ (number < 0 ? ~high : high);
    return finish(s);
}
