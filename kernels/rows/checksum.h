/* The checksum of a join's output: the sum, modulo 2^64, of weight(left id) * weight(right id) over
 * its rows. It ignores order, and it factors by key, so a verifier gets it in linear time. */
#pragma once

#include "kernels/rows/row.h"

/* The products stay below 2^63, so that SQL can compute the same with BIGINT. */
static const uint32_t CHECKSUM_FACTORS[SIDES] = {0x7feb352dU, 0x6c8e9cf5U};

/* Odd, so that no row, nor NO_ROW, cancels its partner. */
static inline uint32_t checksum_weight(Side side, uint64_t id) {
    uint64_t product = (uint64_t)(uint32_t)(id ^ (id >> 32)) * CHECKSUM_FACTORS[side];
    return (uint32_t)(product ^ (product >> 32)) | 1;
}

typedef struct {
    uint64_t rows, checksum;
    /* The same sum with each wide row's digest in place of its id; 0 if both tables are narrow. */
    uint64_t payload_checksum;
} Answer;

static inline bool answers_equal(Answer a, Answer b) {
    return a.rows == b.rows && a.checksum == b.checksum && a.payload_checksum == b.payload_checksum;
}
