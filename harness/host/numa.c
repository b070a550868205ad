/* Placement is only an optimisation, so a kernel that refuses it is ignored. */
#include "harness/host/pinning.h"

#include "kernels/base/numbers.h"

static bool spans_nodes(const Pinning *pinning) {
    return hwloc_bitmap_weight(pinning->numa_nodes) > 1;
}

void numa_interleave(const Pinning *pinning) {
    if (pinning->places_memory) {
        hwloc_set_membind(pinning->topology, pinning->numa_nodes,
                          spans_nodes(pinning) ? HWLOC_MEMBIND_INTERLEAVE : HWLOC_MEMBIND_DEFAULT,
                          HWLOC_MEMBIND_THREAD | HWLOC_MEMBIND_BYNODESET);
    }
}

void numa_place_shares(const Pinning *pinning, const void *items, size_t count, size_t size) {
    size_t threads = (size_t)pinning->machine.threads;
    bool stays_in_cache = count * size <= pinning->machine.private_cache * threads;
    if (!pinning->places_memory || !spans_nodes(pinning) || stays_in_cache) {
        return;
    }
#pragma omp parallel for
    for (size_t thread = 0; thread < threads; thread++) {
        size_t first = share_start(count, thread, threads);
        hwloc_nodeset_t node = hwloc_bitmap_alloc();
        hwloc_bitmap_set(node, (unsigned)cores_numa_node(pinning->topology, pinning->cpus[thread]));
        hwloc_set_area_membind(pinning->topology, (const char *)items + first * size,
                               (share_start(count, thread + 1, threads) - first) * size, node,
                               HWLOC_MEMBIND_BIND, HWLOC_MEMBIND_MIGRATE | HWLOC_MEMBIND_BYNODESET);
        hwloc_bitmap_free(node);
    }
}
