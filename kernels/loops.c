/* Compiled once per instruction set. Each loop does one thing to a batch of rows: the arithmetic
 * ones are plain enough for the compiler to vectorise, and the others have no branch that depends
 * on an ordinary row. */
#include "kernels/loops.h"

#include "kernels/loops/chained_loops.h"
#include "kernels/loops/scatter_loops.h"
#include "kernels/loops/sorted_loops.h"

static uint64_t checksum(const uint64_t *left, const uint64_t *right, size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += (uint64_t)checksum_weight(LEFT, left[i]) * checksum_weight(RIGHT, right[i]);
    }
    return sum;
}

const Loops LOOPS_SYMBOL = {
    .name = LOOPS_NAME,
    .hash = hash,
    .pick_streams = pick_streams,
    .scatter = scatter,
    .drain = drain,
    .build_chained = build_chained,
    .probe_chained = probe_chained,
    .build_sorted = build_sorted,
    .probe_sorted = probe_sorted,
    .checksum = checksum,
};
