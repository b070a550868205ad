/* Pinning on described machines, and memory limits in described cgroups. */
#include "harness/host/host_memory.h"
#include "harness/host/pinning.h"
#include "harness/host/system_file.h"
#include "kernels/base/memory.h"
#include "tests/unit/support/support.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* Processors are numbered in order, so with SMT a core has 2n and 2n + 1. */
#define TWO_SOCKETS "pack:2 [numa] l3:1(size=33554432) l2:4(size=1048576) core:1 pu:1"
#define TWO_SOCKETS_SMT "pack:2 [numa] l3:1(size=33554432) l2:2(size=1048576) core:1 pu:2"

typedef struct {
    int cpus[16];
    int default_threads;
    Machine machine;
} Pinned;

/* `bindings` has a list of processors for each rank, and ends with NULL. */
static Pinned pin(const char *description, int threads, const char *const *bindings) {
    hwloc_topology_t topology = NULL;
    hwloc_topology_init(&topology);
    assert_int_equal(hwloc_topology_set_synthetic(topology, description), 0);
    hwloc_topology_load(topology);
    hwloc_cpuset_t sets[8];
    int ranks = 0;
    for (; bindings[ranks]; ranks++) {
        sets[ranks] = hwloc_bitmap_alloc();
        hwloc_bitmap_list_sscanf(sets[ranks], bindings[ranks]);
    }
    Pinned pinned = {.default_threads =
                         cores_default_threads(topology, (hwloc_const_cpuset_t *)sets, ranks, 0)};
    cores_choose(topology, (hwloc_const_cpuset_t *)sets, ranks, threads, pinned.cpus);
    pinned.machine = cores_machine(topology, pinned.cpus, ranks, threads, 0);
    while (ranks--) {
        hwloc_bitmap_free(sets[ranks]);
    }
    hwloc_topology_destroy(topology);
    return pinned;
}

#define BINDINGS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define assert_cpus(pinned, ...)                                                                   \
    assert_memory_equal((pinned).cpus, ((int[]){__VA_ARGS__}), sizeof((int[]){__VA_ARGS__}))

static void unbound_ranks_each_keep_to_a_socket(void **state) {
    (void)state;
    Pinned pinned = pin(TWO_SOCKETS, 3, BINDINGS("0-7", "0-7"));
    assert_cpus(pinned, 0, 1, 2, 4, 5, 6);
    assert_int_equal(pinned.default_threads, 4);
    assert_int_equal(pinned.machine.private_cache, MIB);
}

static void a_rank_across_two_caches_has_room_for_one(void **state) {
    (void)state;
    assert_int_equal(pin(TWO_SOCKETS, 8, BINDINGS("0-7")).machine.shared_cache, 32 * MIB);
}

static void numa_nodes_that_share_cores_are_one_home(void **state) {
    (void)state;
    const char *machines[] = {"pack:2 [numa] [numa] core:4 pu:1",
                              "[numa] pack:2 [numa] core:4 pu:1"};
    for (size_t i = 0; i < LENGTH(machines); i++) {
        assert_cpus(pin(machines[i], 4, BINDINGS("0-7", "0-7")), 0, 1, 2, 3, 4, 5, 6, 7);
        assert_cpus(pin(machines[i], 2, BINDINGS("0-7", "0-7", "0-7", "0-7")), 0, 1, 2, 3, 4, 5, 6,
                    7);
    }
}

static void a_free_core_goes_before_a_hyperthread(void **state) {
    (void)state;
    Pinned pinned = pin(TWO_SOCKETS_SMT, 4, BINDINGS("0-7"));
    assert_cpus(pinned, 0, 2, 4, 6);
    assert_int_equal(pinned.default_threads, 4);
}

static void hyperthreads_are_used_last_and_split_the_cache(void **state) {
    (void)state;
    Pinned pinned = pin(TWO_SOCKETS_SMT, 4, BINDINGS("0-7", "0-7"));
    for (int i = 0; i < 8; i++) {
        assert_int_equal(pinned.cpus[i] / 4, i / 4);
        for (int j = 0; j < i; j++) {
            assert_int_not_equal(pinned.cpus[i], pinned.cpus[j]);
        }
    }
    assert_int_equal(pinned.machine.private_cache, MIB / 2);
}

static void an_odd_cpuset_is_respected(void **state) {
    (void)state;
    Pinned pinned = pin(TWO_SOCKETS_SMT, 3, BINDINGS("1,4,5,7"));
    assert_cpus(pinned, 1, 4, 7);
    assert_int_equal(pinned.default_threads, 3);
}

static void a_confined_rank_gets_its_processor_first(void **state) {
    (void)state;
    assert_cpus(pin(TWO_SOCKETS, 1, BINDINGS("0-1", "0")), 1, 0);
}

static void too_many_threads_are_spread_evenly(void **state) {
    (void)state;
    assert_cpus(pin("pack:1 core:2 pu:1", 1, BINDINGS("0-1", "0-1", "0-1", "0-1")), 0, 1, 1, 0);
}

enum { MOST_UNITS = 512 };

/* Unbound ranks on a random host. */
typedef struct {
    hwloc_topology_t topology;
    hwloc_cpuset_t allowed;
    int ranks, threads, cpus[MOST_UNITS];
} Launch;

static void launch_at_random(Launch *launch, Random *random, bool in_cgroup) {
    int counts[5];
    for (size_t level = 0; level < LENGTH(counts); level++) {
        counts[level] = 1 + (int)random_below(random, level < 4 ? 3 : 2);
    }
    char *description = memory_printf("pack:%d group:%d [numa] l3:%d core:%d pu:%d", counts[0],
                                      counts[1], counts[2], 2 * counts[3], counts[4]);
    hwloc_topology_init(&launch->topology);
    assert_int_equal(hwloc_topology_set_synthetic(launch->topology, description), 0);
    hwloc_topology_load(launch->topology);
    free(description);
    launch->allowed = hwloc_bitmap_dup(hwloc_get_root_obj(launch->topology)->cpuset);
    for (int cpu = 1; in_cgroup && cpu < MOST_UNITS; cpu++) {
        if (one_in(random, 3)) {
            hwloc_bitmap_clr(launch->allowed, (unsigned)cpu);
        }
    }
    uint64_t cores = (uint64_t)cores_in(launch->topology, launch->allowed);
    launch->ranks = 1 + (int)random_below(random, min_u64(cores, 18));
    uint64_t share = cores / (uint64_t)launch->ranks;
    launch->threads = (int)(one_in(random, 2) ? share : 1 + random_below(random, share));
    hwloc_const_cpuset_t allowed[MOST_UNITS];
    for (int rank = 0; rank < launch->ranks; rank++) {
        allowed[rank] = launch->allowed;
    }
    cores_choose(launch->topology, allowed, launch->ranks, launch->threads, launch->cpus);
}

/* The pairs of a rank and an object at this depth in which that rank has a thread. */
static int count_overlaps(const Launch *launch, int depth) {
    int overlaps = 0;
    for (hwloc_obj_t object = NULL;
         (object = hwloc_get_next_obj_by_depth(launch->topology, depth, object));) {
        for (int rank = 0; rank < launch->ranks; rank++) {
            bool has_thread = false;
            for (int i = rank * launch->threads; i < (rank + 1) * launch->threads; i++) {
                has_thread |= hwloc_bitmap_isset(object->cpuset, (unsigned)launch->cpus[i]);
            }
            overlaps += has_thread;
        }
    }
    return overlaps;
}

static void ranks_keep_to_their_own_subtrees(void **state) {
    (void)state;
    Random random = {25};
    for (uint64_t trial = 0; trial < case_count(400); trial++) {
        bool in_cgroup = trial % 2;
        Launch launch;
        launch_at_random(&launch, &random, in_cgroup);
        hwloc_cpuset_t used = hwloc_bitmap_alloc();
        for (int i = 0; i < launch.ranks * launch.threads; i++) {
            hwloc_bitmap_set(used, (unsigned)launch.cpus[i]);
        }
        assert_true(hwloc_bitmap_isincluded(used, launch.allowed));
        assert_int_equal(cores_in(launch.topology, used), launch.ranks * launch.threads);
        for (int depth = 0; depth < hwloc_get_type_depth(launch.topology, HWLOC_OBJ_CORE);
             depth++) {
            int objects = (int)hwloc_get_nbobjs_by_depth(launch.topology, depth);
            int overlaps = count_overlaps(&launch, depth);
            assert_true(overlaps < launch.ranks + objects);
            if (!in_cgroup && launch.ranks % objects == 0) {
                assert_int_equal(overlaps, launch.ranks);
            } else if (!in_cgroup && objects % launch.ranks == 0) {
                assert_true(overlaps <= objects);
            }
        }
        hwloc_bitmap_free(used);
        hwloc_bitmap_free(launch.allowed);
        hwloc_topology_destroy(launch.topology);
    }
}

static void write_text(const char *root, const char *name, const char *text) {
    free(support_write_file(root, name, text, strlen(text)));
}

static void the_tightest_cgroup_above_the_process_counts(void **state) {
    (void)state;
    char *root = support_make_folder();
    write_text(root, "proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:    8000 kB\n");
    write_text(root, "proc/self/cgroup", "0::/job/step\n");
    write_text(root, "sys/fs/cgroup/job/step/memory.max", "max\n");
    assert_int_equal(host_memory_available(root), 8000 * KIB);
    write_text(root, "sys/fs/cgroup/job/memory.max", "5000000\n");
    write_text(root, "sys/fs/cgroup/job/memory.current", "3000000\n");
    write_text(root, "sys/fs/cgroup/job/memory.stat",
               "anon 5\ninactive_file 700000\nactive_file 300000\n");
    assert_int_equal(host_memory_available(root), 3000000);
    write_text(root, "sys/fs/cgroup/job/memory.high", "4000000\n");
    assert_int_equal(host_memory_available(root), 2000000);
    write_text(root, "proc/self/cgroup", "4:memory:/old\n0::/\n");
    write_text(root, "sys/fs/cgroup/memory/old/memory.limit_in_bytes", "1234567\n");
    assert_int_equal(host_memory_available(root), 1234567);
    support_remove_folder(root);
}

static void a_quota_of_cpu_time_counts_as_processors(void **state) {
    (void)state;
    char *root = support_make_folder();
    write_text(root, "proc/self/cgroup", "0::/job/step\n");
    write_text(root, "sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
    assert_true(cgroup_processors(root) > UINT32_MAX);
    write_text(root, "sys/fs/cgroup/job/cpu.max", "175000 50000\n");
    assert_int_equal(cgroup_processors(root), 3);
    write_text(root, "sys/fs/cgroup/cpu.max", "20000 100000\n");
    assert_int_equal(cgroup_processors(root), 1);
    write_text(root, "proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/old\n");
    write_text(root, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    write_text(root, "sys/fs/cgroup/cpu/old/cpu.cfs_quota_us", "200000\n");
    write_text(root, "sys/fs/cgroup/cpu/old/cpu.cfs_period_us", "100000\n");
    assert_int_equal(cgroup_processors(root), 2);
    support_remove_folder(root);
}

/* How far the peak rises when this much is held for a while, and given back. */
static uint64_t rise_from_holding(size_t bytes) {
    uint64_t before = host_memory_reset_peak();
    void *block = mmap(NULL, bytes, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    usleep(300000);
    munmap(block, bytes);
    return host_memory_peak() - before;
}

static void each_peak_is_its_own_and_the_kernel_keeps_the_highest(void **state) {
    (void)state;
    assert_in_range(rise_from_holding(64 * MIB), 60 * MIB, 72 * MIB);
    assert_in_range(rise_from_holding(16 * MIB), 12 * MIB, 24 * MIB);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    assert_true((uint64_t)usage.ru_maxrss * KIB >= 60 * MIB);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unbound_ranks_each_keep_to_a_socket),
        cmocka_unit_test(a_rank_across_two_caches_has_room_for_one),
        cmocka_unit_test(ranks_keep_to_their_own_subtrees),
        cmocka_unit_test(numa_nodes_that_share_cores_are_one_home),
        cmocka_unit_test(a_free_core_goes_before_a_hyperthread),
        cmocka_unit_test(hyperthreads_are_used_last_and_split_the_cache),
        cmocka_unit_test(an_odd_cpuset_is_respected),
        cmocka_unit_test(a_confined_rank_gets_its_processor_first),
        cmocka_unit_test(too_many_threads_are_spread_evenly),
        cmocka_unit_test(the_tightest_cgroup_above_the_process_counts),
        cmocka_unit_test(a_quota_of_cpu_time_counts_as_processors),
        cmocka_unit_test(each_peak_is_its_own_and_the_kernel_keeps_the_highest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
