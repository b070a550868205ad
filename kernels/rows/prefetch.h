/* How the loops prefetch, which is the one way in which they differ between processors with the
 * same instructions.
 *
 * Intel's cores can have more loads in flight from L2 than from L1, so rows that are read once are
 * prefetched to L2, and lines of L2 to L1 shortly before they are used. On AMD's Zen 5 the first of
 * those makes a probe half as long again, and the second only costs instructions. */
#pragma once

#include <stdbool.h>

/* Set by loops_select. */
extern bool prefetch_goes_to_l1;

static inline const char *prefetch_name(void) {
    return prefetch_goes_to_l1 ? "l1" : "l2";
}

/* For a line that will soon be read, and only once. Inlining is forced because GCC drops a call to
 * a function that only prefetches. */
static inline __attribute__((always_inline)) void prefetch_stream(const void *line) {
    if (prefetch_goes_to_l1) {
        __builtin_prefetch(line, 0, 3);
    } else {
        __builtin_prefetch(line, 0, 2);
    }
}
