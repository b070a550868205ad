#include "harness/calibrate/bandwidth.h"

#include "kernels/base/arena.h"
#include "kernels/base/numbers.h"

#include <math.h>
#include <omp.h>
#include <string.h>

double bandwidth_measure(const Cluster *cluster, const Machine *machine, uint64_t most_bytes) {
    enum { TRIALS = 4, TO_CACHE = 8 };
    size_t threads = (size_t)machine->threads;
    size_t wanted = TO_CACHE * (machine->shared_cache + machine->private_cache * threads);
    size_t half = round_up(min_u64(wanted, most_bytes) / threads / 2 + 1, ARENA_ALIGNMENT);
    Arena arena;
    arena_open(&arena, 2 * half * threads);
    /* Each thread touches its own pages first, so that they lie on its NUMA node. */
#pragma omp parallel
    memset(arena.base + 2 * half * (size_t)omp_get_thread_num(), 1, 2 * half);
    double quickest = INFINITY;
    for (int trial = 0; trial < TRIALS; trial++) {
        cluster_barrier(cluster);
        double start = omp_get_wtime();
#pragma omp parallel
        {
            char *own = arena.base + 2 * half * (size_t)omp_get_thread_num();
            memcpy(own + half, own, half);
        }
        quickest = fmin(quickest, cluster_slowest(cluster, omp_get_wtime() - start));
    }
    arena_close(&arena);
    return (double)(2 * half * threads) / quickest;
}
