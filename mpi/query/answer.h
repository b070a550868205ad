/* A query's expected result: its count of rows, and a checksum that ignores their order. */
#pragma once

#include "kernels/rows/vectors.h"

typedef struct {
    uint64_t rows, checksum;
} QueryAnswer;

/* A row's digest starts as ROW_DIGEST_START and takes in its words in turn. The checksum is the sum
 * of the digests, modulo 2^64. */
static const uint64_t ROW_DIGEST_START = 0x51ed270b7f4a7c15U;

static inline uint64_t row_digest_add(uint64_t digest, Word word) {
    return hash_mix(digest + (uint64_t)word) + 1;
}
