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

/* Narrows a set to the smallest subtree that still has a core for each thread. */
static void tighten(hwloc_topology_t topology, hwloc_cpuset_t set, int threads) {
    hwloc_cpuset_t part = hwloc_bitmap_alloc();
    hwloc_obj_t child = hwloc_get_root_obj(topology);
    while (child && child->type != HWLOC_OBJ_PU) {
        hwloc_bitmap_and(part, set, child->cpuset);
        bool has_room = cores_in(topology, part) >= threads;
        hwloc_bitmap_copy(set, has_room ? part : set);
        child = has_room ? child->first_child : child->next_sibling;
    }
    hwloc_bitmap_free(part);
}

/* Gives each of `count` ranks whole subtrees of the topology. Returns false if one is then short of
 * cores, as when three ranks fill two sockets. */
static bool split_into_subtrees(hwloc_topology_t topology, hwloc_const_cpuset_t set, int count,
                                int threads, hwloc_cpuset_t *parts) {
    hwloc_topology_t restricted = NULL;
    if (hwloc_topology_dup(&restricted, topology) != 0) {
        return false;
    }
    hwloc_topology_restrict(restricted, set, 0);
    hwloc_obj_t root = hwloc_get_root_obj(restricted);
    hwloc_distrib(restricted, &root, 1, parts, (unsigned)count, INT_MAX, 0);
    hwloc_topology_destroy(restricted);
    hwloc_cpuset_t taken = hwloc_bitmap_alloc();
    bool has_room = true;
    for (int part = 0; part < count; part++) {
        int before = cores_in(topology, taken);
        hwloc_bitmap_or(taken, taken, parts[part]);
        has_room &= cores_in(topology, taken) - before >= threads;
    }
    hwloc_bitmap_free(taken);
    return has_room;
}

/* Equal runs of consecutive cores, so that each boundary in the topology cuts one rank at most. */
static void split_into_runs(hwloc_topology_t topology, hwloc_const_cpuset_t set, int count,
                            hwloc_cpuset_t *parts) {
    for (int part = 0; part < count; part++) {
        hwloc_bitmap_free(parts[part]);
        parts[part] = hwloc_bitmap_alloc();
    }
    int cores = cores_in(topology, set);
    int core = -1;
    hwloc_obj_t last = NULL;
    for (hwloc_obj_t unit = NULL; (unit = next_unit(topology, set, unit));) {
        core += core_of(topology, unit) != last;
        last = core_of(topology, unit);
        hwloc_bitmap_set(parts[core * count / cores], unit->os_index);
    }
}

/* The ranks that may use the same processors as `first` divide those into their homes. */
static void choose_homes(hwloc_topology_t topology, const hwloc_const_cpuset_t *allowed, int ranks,
                         int threads, int first, hwloc_cpuset_t *homes) {
    int count = 0;
    for (int rank = first; rank < ranks; rank++) {
        count += hwloc_bitmap_isequal(allowed[rank], allowed[first]);
    }
    hwloc_cpuset_t *parts = memory_new((size_t)count, sizeof(hwloc_cpuset_t));
    if (count == 1 || !split_into_subtrees(topology, allowed[first], count, threads, parts)) {
        split_into_runs(topology, allowed[first], count, parts);
    }
    for (int rank = first, next = 0; rank < ranks; rank++) {
        if (hwloc_bitmap_isequal(allowed[rank], allowed[first])) {
            homes[rank] = parts[next++];
            tighten(topology, homes[rank], threads);
        }
    }
    free(parts);
}

typedef struct {
    hwloc_topology_t topology;
    const hwloc_const_cpuset_t *allowed;
    hwloc_cpuset_t *homes;
    int ranks, threads;
    unsigned *on_unit, *on_core; /* the threads so far, by logical index */
} Assignment;

/* The least used processor, on the least used core, in the rank's home if possible. */
static int take_processor(const Assignment *assignment, int rank) {
    hwloc_topology_t topology = assignment->topology;
    hwloc_obj_t best = next_unit(topology, assignment->allowed[rank], NULL);
    uint64_t least = UINT64_MAX;
    for (hwloc_obj_t unit = NULL; (unit = next_unit(topology, assignment->allowed[rank], unit));) {
        uint64_t cost = (uint64_t)assignment->on_unit[unit->logical_index] << 32 |
                        (uint64_t)assignment->on_core[core_of(topology, unit)->logical_index] << 1 |
                        !hwloc_bitmap_isset(assignment->homes[rank], unit->os_index);
        best = cost < least ? unit : best;
        least = min_u64(least, cost);
    }
    assignment->on_unit[best->logical_index]++;
    assignment->on_core[core_of(topology, best)->logical_index]++;
    return (int)best->os_index;
}

/* Pins the ranks that are allowed exactly `choice` processors. They pick in turns, one thread at a
 * time, so that no rank takes free cores of another's home before that rank has had its turn. */
static void pin_alike(const Assignment *assignment, int choice, int *cpus) {
    for (int thread = 0; thread < assignment->threads; thread++) {
        for (int rank = 0; rank < assignment->ranks; rank++) {
            if (hwloc_bitmap_weight(assignment->allowed[rank]) == choice) {
                cpus[rank * assignment->threads + thread] = take_processor(assignment, rank);
            }
        }
    }
}

void cores_choose(hwloc_topology_t topology, const hwloc_const_cpuset_t *allowed, int ranks,
                  int threads, int *cpus) {
    size_t units = (size_t)hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU);
    unsigned *counts = memory_new(2 * units, sizeof *counts);
    hwloc_cpuset_t *homes = memory_new((size_t)ranks, sizeof(hwloc_cpuset_t));
    for (int rank = 0; rank < ranks; rank++) {
        if (!homes[rank]) {
            choose_homes(topology, allowed, ranks, threads, rank, homes);
        }
    }
    Assignment assignment = {topology, allowed, homes, ranks, threads, counts, counts + units};
    /* The ranks with the fewest allowed processors go first. */
    for (int choice = 1; choice <= (int)units; choice++) {
        pin_alike(&assignment, choice, cpus);
    }
    for (int rank = 0; rank < ranks; rank++) {
        hwloc_bitmap_free(homes[rank]);
    }
    free(homes);
    free(counts);
}

/* Several NUMA nodes may serve the same cores, as with high-bandwidth or CXL memory. The first of
 * the nearest is their ordinary memory. */
int cores_numa_node(hwloc_topology_t topology, int cpu) {
    hwloc_obj_t above = processor(topology, cpu);
    while (!above->memory_first_child && above->parent) {
        above = above->parent;
    }
    return hwloc_bitmap_first(
        (above->memory_first_child ? above->memory_first_child : above)->nodeset);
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
