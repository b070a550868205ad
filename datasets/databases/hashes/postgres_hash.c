#include "datasets/databases/hashes/postgres_hash.h"

enum { BLOCK_BYTES = 12 };

uint64_t postgres_hash_text(Span text, uint64_t seed) {
    Lookup3 s = lookup3_start(text.length, seed);
    size_t at = 0;
    for (; at + BLOCK_BYTES <= text.length; at += BLOCK_BYTES) {
        uint32_t words[3];
        memcpy(words, text.data + at, sizeof words);
        s = lookup3_mix((Lookup3){s.a + words[0], s.b + words[1], s.c + words[2]});
    }
    uint32_t tail[3] = {0};
    if (at < text.length) {
        memcpy(tail, text.data + at, text.length - at);
    }
    return lookup3_finish((Lookup3){s.a + tail[0], s.b + tail[1], s.c + (tail[2] << 8)});
}
