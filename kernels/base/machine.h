/* The thread count and cache sizes by which the kernels size their data structures. */
#pragma once

#include <stddef.h>

typedef struct {
    int threads;
    size_t private_cache; /* bytes of the largest cache level that a core has to itself (L2) */
    size_t shared_cache;  /* this rank's share of the last level, in bytes */
} Machine;
