#include "harness/host/pinning.h"

#include "harness/host/system_file.h"
#include "kernels/base/memory.h"
#include "kernels/base/messages.h"
#include "kernels/base/numbers.h"
#include "mpi/comm/launcher.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

/* With OMP_PROC_BIND the OpenMP runtime has already narrowed the main thread to its first place. */
static void add_openmp_places(hwloc_cpuset_t set) {
    for (int place = 0; place < omp_get_num_places(); place++) {
        int count = omp_get_place_num_procs(place);
        int *cpus = memory_new((size_t)count, sizeof *cpus);
        omp_get_place_proc_ids(place, cpus);
        for (int i = 0; i < count; i++) {
            hwloc_bitmap_set(set, (unsigned)cpus[i]);
        }
        free(cpus);
    }
}

Pinning pinning_open(void) {
    Pinning pinning = {.allowed = hwloc_bitmap_alloc(),
                       .quota = cgroup_processors(""),
                       .numa_nodes = hwloc_bitmap_alloc()};
    hwloc_topology_init(&pinning.topology);
    /* Ranks on one host may be in different cgroups, and each must see the others' processors. */
    hwloc_topology_set_flags(pinning.topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_topology_load(pinning.topology);
    hwloc_const_cpuset_t cgroup = hwloc_topology_get_allowed_cpuset(pinning.topology);
    hwloc_get_cpubind(pinning.topology, pinning.allowed, HWLOC_CPUBIND_THREAD);
    add_openmp_places(pinning.allowed);
    hwloc_bitmap_and(pinning.allowed, pinning.allowed, cgroup);
    if (hwloc_bitmap_iszero(pinning.allowed)) {
        hwloc_bitmap_copy(pinning.allowed, cgroup);
    }
    hwloc_membind_policy_t policy = HWLOC_MEMBIND_DEFAULT;
    hwloc_get_membind(pinning.topology, pinning.numa_nodes, &policy,
                      HWLOC_MEMBIND_THREAD | HWLOC_MEMBIND_BYNODESET);
    pinning.places_memory = policy == HWLOC_MEMBIND_DEFAULT || policy == HWLOC_MEMBIND_FIRSTTOUCH;
    return pinning;
}

void pinning_close(Pinning *pinning) {
    hwloc_bitmap_free(pinning->allowed);
    hwloc_bitmap_free(pinning->numa_nodes);
    hwloc_topology_destroy(pinning->topology);
    free(pinning->cpus);
}

/* The processors of each rank on this host. */
static hwloc_cpuset_t *gather_allowed(const Pinning *pinning, const Cluster *host) {
    char *own = NULL;
    hwloc_bitmap_asprintf(&own, pinning->allowed);
    Bytes all = cluster_gather_all(host, own, strlen(own) + 1);
    hwloc_cpuset_t *sets = memory_new((size_t)host->size, sizeof(hwloc_cpuset_t));
    const char *text = all.data;
    for (int rank = 0; rank < host->size; rank++, text += strlen(text) + 1) {
        sets[rank] = hwloc_bitmap_alloc();
        hwloc_bitmap_sscanf(sets[rank], text);
    }
    free(all.data);
    free(own);
    return sets;
}

static int agree_on_threads(const Pinning *pinning, const Cluster *cluster,
                            const hwloc_const_cpuset_t *allowed, int threads) {
    const char *variable = getenv("OMP_NUM_THREADS");
    long wanted = threads ? threads : variable ? strtol(variable, NULL, 10) : 0;
    if (wanted <= 0) {
        int cores = cores_default_threads(pinning->topology, allowed, cluster->host_size,
                                          cluster->host_rank);
        wanted = (long)clamp_u64(pinning->quota / (uint64_t)cluster->host_size, 1, (uint64_t)cores);
    }
    uint64_t agreed =
        min_u64((uint64_t)wanted, min_u64(MAX_THREADS, (uint64_t)omp_get_thread_limit()));
    cluster_min(cluster, &agreed, 1);
    return (int)agreed;
}

static void bind_threads(const Pinning *pinning) {
    hwloc_bitmap_zero(pinning->numa_nodes);
    for (int thread = 0; thread < pinning->machine.threads; thread++) {
        hwloc_bitmap_set(pinning->numa_nodes,
                         (unsigned)cores_numa_node(pinning->topology, pinning->cpus[thread]));
    }
    omp_set_dynamic(0);
    omp_set_num_threads(pinning->machine.threads);
#pragma omp parallel
    {
        hwloc_obj_t unit = hwloc_get_pu_obj_by_os_index(
            pinning->topology, (unsigned)pinning->cpus[omp_get_thread_num()]);
        hwloc_set_cpubind(pinning->topology, unit->cpuset, HWLOC_CPUBIND_THREAD);
        numa_interleave(pinning);
    }
}

static void warn_of_sharing(Pinning *pinning, const Cluster *cluster, const int *host_cpus) {
    int threads = pinning->machine.threads;
    int host_threads = cluster->host_size * threads;
    hwloc_cpuset_t used = hwloc_bitmap_alloc();
    for (int i = 0; i < host_threads; i++) {
        hwloc_bitmap_set(used, (unsigned)host_cpus[i]);
    }
    int host_cores = hwloc_get_nbobjs_by_type(pinning->topology, HWLOC_OBJ_CORE);
    uint64_t processors = clamp_u64(pinning->quota, 1, (uint64_t)hwloc_bitmap_weight(used));
    uint64_t is_confined =
        threads > 1 && host_cores > 1 && cores_in(pinning->topology, pinning->allowed) == 1;
    hwloc_bitmap_free(used);
    cluster_max(cluster, &is_confined, 1);
    pinning->threads_per_core = cluster_slowest(cluster, host_threads / (double)processors);
    pinning->shares_processors = pinning->threads_per_core > 1;
    if (is_confined) {
        char *advice = launcher_advise_cores(threads);
        warn_once("the launcher has confined a rank's %d threads to one core. %s", threads, advice);
        free(advice);
    }
}

void pinning_apply(Pinning *pinning, const Cluster *cluster, int threads) {
    Cluster host = cluster_host(cluster);
    hwloc_cpuset_t *sets = gather_allowed(pinning, &host);
    const hwloc_const_cpuset_t *allowed = (const hwloc_const_cpuset_t *)sets;
    threads = agree_on_threads(pinning, cluster, allowed, threads);
    int *host_cpus = memory_new((size_t)host.size * (size_t)threads, sizeof *host_cpus);
    cores_choose(pinning->topology, allowed, host.size, threads, host_cpus);
    pinning->cpus = memory_resize(pinning->cpus, (size_t)threads, sizeof(int));
    memcpy(pinning->cpus, host_cpus + (size_t)host.rank * (size_t)threads,
           (size_t)threads * sizeof(int));

    Machine own = cores_machine(pinning->topology, host_cpus, host.size, threads, host.rank);
    uint64_t caches[] = {own.private_cache, own.shared_cache};
    cluster_min(cluster, caches, LENGTH(caches));
    pinning->machine = (Machine){threads, caches[0], caches[1]};
    bind_threads(pinning);
    warn_of_sharing(pinning, cluster, host_cpus);
    for (int rank = 0; rank < host.size; rank++) {
        hwloc_bitmap_free(sets[rank]);
    }
    free(sets);
    free(host_cpus);
}
