/* Chooses a processor for each thread of each rank on a host. */
#include "harness/host/pinning.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>

static hwloc_obj_t processor(hwloc_topology_t topology, int cpu) {
    return hwloc_get_pu_obj_by_os_index(topology, (unsigned)cpu);
}

static hwloc_obj_t core_of(hwloc_topology_t topology, hwloc_obj_t unit) {
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, unit);
    return core ? core : unit;
}

hwloc_obj_t cores_holding(hwloc_topology_t topology, int cpu) {
    return core_of(topology, processor(topology, cpu));
}

static hwloc_obj_t next_unit(hwloc_topology_t topology, hwloc_const_cpuset_t set,
                             hwloc_obj_t unit) {
    return hwloc_get_next_obj_inside_cpuset_by_type(topology, set, HWLOC_OBJ_PU, unit);
}

int cores_in(hwloc_topology_t topology, hwloc_const_cpuset_t set) {
    int count = 0;
    hwloc_obj_t last = NULL;
    for (hwloc_obj_t unit = NULL; (unit = next_unit(topology, set, unit));) {
        count += core_of(topology, unit) != last;
        last = core_of(topology, unit);
    }
    return count;
}

int cores_default_threads(hwloc_topology_t topology, const hwloc_const_cpuset_t *allowed, int ranks,
                          int rank) {
    int sharers = 1;
    for (int other = 0; other < ranks; other++) {
        sharers += other != rank && hwloc_bitmap_intersects(allowed[rank], allowed[other]);
    }
    int threads = cores_in(topology, allowed[rank]) / sharers;
    return threads > 0 ? threads : 1;
}

/* How many threads each processor, core and NUMA node has so far, by logical index. */
typedef struct {
    hwloc_topology_t topology;
    unsigned *on_unit, *on_core, *on_node;
} Usage;

/* Several NUMA nodes may serve the same cores, as with high-bandwidth or CXL memory. The one
 * with the fewest cores, or the first of those, represents them. */
static bool stands_for_its_cores(hwloc_topology_t topology, hwloc_obj_t node) {
    for (hwloc_obj_t other = NULL;
         (other = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, other));) {
        bool goes_first = hwloc_bitmap_isequal(other->cpuset, node->cpuset)
                              ? other->logical_index < node->logical_index
                              : hwloc_bitmap_isincluded(other->cpuset, node->cpuset);
        if (goes_first && !hwloc_bitmap_iszero(other->cpuset)) {
            return false;
        }
    }
    return true;
}

/* Assigns the rank to the NUMA node that has the most free cores for it. */
static hwloc_const_cpuset_t take_node(const Usage *usage, hwloc_const_cpuset_t allowed,
                                      int threads) {
    hwloc_obj_t best = NULL;
    int most = INT_MIN;
    hwloc_cpuset_t usable = hwloc_bitmap_alloc();
    for (hwloc_obj_t node = NULL;
         (node = hwloc_get_next_obj_by_type(usage->topology, HWLOC_OBJ_NUMANODE, node));) {
        hwloc_bitmap_and(usable, allowed, node->cpuset);
        int room = cores_in(usage->topology, usable) - (int)usage->on_node[node->logical_index];
        if (!hwloc_bitmap_iszero(usable) && room > most &&
            stands_for_its_cores(usage->topology, node)) {
            best = node;
            most = room;
        }
    }
    hwloc_bitmap_free(usable);
    if (!best) {
        return allowed;
    }
    usage->on_node[best->logical_index] += (unsigned)threads;
    return best->cpuset;
}

static int take_processor(const Usage *usage, hwloc_const_cpuset_t allowed,
                          hwloc_const_cpuset_t home) {
    hwloc_obj_t best = next_unit(usage->topology, allowed, NULL);
    uint64_t least = UINT64_MAX;
    for (hwloc_obj_t unit = NULL; (unit = next_unit(usage->topology, allowed, unit));) {
        uint64_t on_core = usage->on_core[core_of(usage->topology, unit)->logical_index];
        bool away = !hwloc_bitmap_isset(home, unit->os_index);
        uint64_t cost = (uint64_t)usage->on_unit[unit->logical_index] << 32 | on_core << 1 | away;
        best = cost < least ? unit : best;
        least = min_u64(least, cost);
    }
    usage->on_unit[best->logical_index]++;
    usage->on_core[core_of(usage->topology, best)->logical_index]++;
    return (int)best->os_index;
}

/* Pins the ranks that are allowed exactly `choice` processors. They pick in turns, one thread at
 * a time, so that no rank takes free cores of another's NUMA node before that rank has had its
 * turn. */
static void pin_alike(const Usage *usage, const hwloc_const_cpuset_t *allowed, int ranks,
                      int threads, int choice, int *cpus) {
    hwloc_const_cpuset_t *homes = memory_new((size_t)ranks, sizeof(hwloc_const_cpuset_t));
    for (int rank = 0; rank < ranks; rank++) {
        homes[rank] = hwloc_bitmap_weight(allowed[rank]) == choice
                          ? take_node(usage, allowed[rank], threads)
                          : NULL;
    }
    for (int turn = 0; turn < ranks * threads; turn++) {
        int rank = turn % ranks;
        if (homes[rank]) {
            cpus[rank * threads + turn / ranks] = take_processor(usage, allowed[rank], homes[rank]);
        }
    }
    free(homes);
}

void cores_choose(hwloc_topology_t topology, const hwloc_const_cpuset_t *allowed, int ranks,
                  int threads, int *cpus) {
    size_t units = (size_t)hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU);
    size_t nodes = (size_t)hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE);
    unsigned *counts = memory_new(2 * units + nodes, sizeof *counts);
    Usage usage = {topology, counts, counts + units, counts + 2 * units};
    /* The ranks with the fewest allowed processors go first. */
    for (int choice = 1; choice <= (int)units; choice++) {
        pin_alike(&usage, allowed, ranks, threads, choice, cpus);
    }
    free(counts);
}

/* The part of a cache that falls to each of the threads under it. */
static size_t cache_per_thread(hwloc_obj_t cache, const int *cpus, int count) {
    size_t sharers = 0;
    for (int i = 0; i < count; i++) {
        sharers += (size_t)hwloc_bitmap_isset(cache->cpuset, (unsigned)cpus[i]);
    }
    /* Threads that take turns on a processor each have all of its cache while they run. */
    return cache->attr->cache.size /
           clamp_u64(sharers, 1, (uint64_t)hwloc_bitmap_weight(cache->cpuset));
}

Machine cores_machine(hwloc_topology_t topology, const int *cpus, int ranks, int threads,
                      int rank) {
    /* Some virtual machines describe no caches. */
    Machine machine = {threads, 512 * KIB, 0};
    for (hwloc_obj_t above = processor(topology, cpus[(size_t)rank * (size_t)threads]); above;
         above = above->parent) {
        if (hwloc_obj_type_is_dcache(above->type) && above->attr->cache.size > 0) {
            size_t share = cache_per_thread(above, cpus, ranks * threads);
            machine.private_cache =
                above->type == HWLOC_OBJ_L2CACHE ? share : machine.private_cache;
            /* Threads under different last-level caches each need a copy of the shared hash
             * table in their own. */
            machine.shared_cache = min_u64(share * (size_t)threads, above->attr->cache.size);
        }
    }
    return machine;
}
