/* Placement on described machines, and memory limits in described cgroups. */
#include "harness/host/host_memory.h"
#include "harness/host/placement.h"
#include "tests/unit/support/support.h"

#include <stdlib.h>
#include <string.h>

/* Processors are numbered in order, so with SMT a core has 2n and 2n + 1. */
#define TWO_SOCKETS "pack:2 [numa] l3:1(size=33554432) l2:4(size=1048576) core:1 pu:1"
#define TWO_SOCKETS_SMT "pack:2 [numa] l3:1(size=33554432) l2:2(size=1048576) core:1 pu:2"

typedef struct {
    int cpus[16];
    int default_threads;
    Machine machine;
} Placed;

/* `bindings` has a list of processors for each rank, and ends with NULL. */
static Placed place(const char *description, int threads, const char *const *bindings) {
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
    Placed placed = {.default_threads = placement_default_threads(
                         topology, (hwloc_const_cpuset_t *)sets, ranks, 0)};
    placement_choose(topology, (hwloc_const_cpuset_t *)sets, ranks, threads, placed.cpus);
    placed.machine = placement_machine(topology, placed.cpus, ranks, threads, 0);
    while (ranks--) {
        hwloc_bitmap_free(sets[ranks]);
    }
    hwloc_topology_destroy(topology);
    return placed;
}

#define BINDINGS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define assert_cpus(placed, ...)                                                                   \
    assert_memory_equal((placed).cpus, ((int[]){__VA_ARGS__}), sizeof((int[]){__VA_ARGS__}))

static void unbound_ranks_each_keep_to_a_socket(void **state) {
    (void)state;
    Placed placed = place(TWO_SOCKETS, 3, BINDINGS("0-7", "0-7"));
    assert_cpus(placed, 0, 1, 2, 4, 5, 6);
    assert_int_equal(placed.default_threads, 4);
    assert_int_equal(placed.machine.private_cache, MIB);
}

static void a_free_core_goes_before_a_hyperthread(void **state) {
    (void)state;
    Placed placed = place(TWO_SOCKETS_SMT, 4, BINDINGS("0-7"));
    assert_cpus(placed, 0, 2, 4, 6);
    assert_int_equal(placed.default_threads, 4);
}

static void hyperthreads_are_used_last_and_split_the_cache(void **state) {
    (void)state;
    Placed placed = place(TWO_SOCKETS_SMT, 4, BINDINGS("0-7", "0-7"));
    for (int i = 0; i < 8; i++) {
        assert_int_equal(placed.cpus[i] / 4, i / 4);
        for (int j = 0; j < i; j++) {
            assert_int_not_equal(placed.cpus[i], placed.cpus[j]);
        }
    }
    assert_int_equal(placed.machine.private_cache, MIB / 2);
}

static void an_odd_cpuset_is_respected(void **state) {
    (void)state;
    Placed placed = place(TWO_SOCKETS_SMT, 3, BINDINGS("1,4,5,7"));
    assert_cpus(placed, 4, 7, 1);
    assert_int_equal(placed.default_threads, 3);
}

static void a_confined_rank_gets_its_processor_first(void **state) {
    (void)state;
    assert_cpus(place(TWO_SOCKETS, 1, BINDINGS("0-1", "0")), 1, 0);
}

static void too_many_threads_are_spread_evenly(void **state) {
    (void)state;
    assert_cpus(place("pack:1 core:2 pu:1", 1, BINDINGS("0-1", "0-1", "0-1", "0-1")), 0, 1, 0, 1);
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
    write_text(root, "proc/self/cgroup", "4:memory:/old\n0::/\n");
    write_text(root, "sys/fs/cgroup/memory/old/memory.limit_in_bytes", "1234567\n");
    assert_int_equal(host_memory_available(root), 1234567);
    support_remove_folder(root);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unbound_ranks_each_keep_to_a_socket),
        cmocka_unit_test(a_free_core_goes_before_a_hyperthread),
        cmocka_unit_test(hyperthreads_are_used_last_and_split_the_cache),
        cmocka_unit_test(an_odd_cpuset_is_respected),
        cmocka_unit_test(a_confined_rank_gets_its_processor_first),
        cmocka_unit_test(too_many_threads_are_spread_evenly),
        cmocka_unit_test(the_tightest_cgroup_above_the_process_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
