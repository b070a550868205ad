#include "kernels/base/memory.h"
#include "tests/unit/support/support.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static Cluster world;

/* What all ranks together have sent since the last call. */
static uint64_t sent_by_all(void) {
    static uint64_t counted;
    uint64_t sent = cluster_wire_bytes(&world) - counted;
    cluster_sum(&world, &sent, 1);
    counted = cluster_wire_bytes(&world);
    return sent;
}

static void wire_bytes_are_those_for_other_ranks(void **state) {
    (void)state;
    size_t ranks = (size_t)world.size;
    size_t pairs = ranks * (ranks - 1);
    uint64_t *values = memory_new(2 * ranks, sizeof *values);
    uint32_t *targets = memory_new(ranks, sizeof *targets);
    sent_by_all();
    cluster_barrier(&world);
    cluster_broadcast(&world, values, 8, 0);
    assert_int_equal(sent_by_all(), 8 * (ranks - 1));
    cluster_or(&world, values, ranks);
    assert_int_equal(sent_by_all(), 16 * pairs);
    free(cluster_gather_all(&world, values, 5).data);
    assert_int_equal(sent_by_all(), (sizeof(size_t) + 5) * pairs);
    free(cluster_send_to_ranks(&world, values, 16, ranks, targets).data);
    assert_int_equal(sent_by_all(), (sizeof(size_t) + 16) * pairs);
    free(targets);
    free(values);
}

static void ranges_are_taken_in_rank_order(void **state) {
    (void)state;
    uint64_t rank = (uint64_t)world.rank, ranks = (uint64_t)world.size, end = 10;
    assert_int_equal(cluster_take_range(&world, rank + 1, &end), 10 + rank * (rank + 1) / 2);
    assert_int_equal(end, 10 + ranks * (ranks + 1) / 2);

    Cluster mirrored = cluster_mirrored(64);
    end = 10;
    assert_int_equal(cluster_take_range(&mirrored, 3, &end), 10);
    assert_int_equal(end, 13);
}

static void words_are_ordered_without_a_sign(void **state) {
    (void)state;
    uint64_t least = world.rank ? UINT64_MAX : 5;
    uint64_t most = least;
    cluster_min(&world, &least, 1);
    cluster_max(&world, &most, 1);
    assert_int_equal(least, 5);
    assert_int_equal(most, world.size > 1 ? UINT64_MAX : 5);
}

static void a_process_without_mpi_talks_to_itself(void **state) {
    (void)state;
    Cluster alone = cluster_alone();
    uint64_t values[] = {7, 9};
    cluster_sum(&alone, values, 2);
    Bytes arrived[] = {
        cluster_gather_all(&alone, values, sizeof values),
        cluster_send_to_ranks(&alone, values, sizeof *values, 2, (uint32_t[]){0, 0})};
    for (size_t i = 0; i < LENGTH(arrived); i++) {
        assert_int_equal(arrived[i].size, sizeof values);
        assert_memory_equal(arrived[i].data, ((uint64_t[]){7, 9}), sizeof values);
        free(arrived[i].data);
    }
    assert_int_equal(cluster_wire_bytes(&alone), 0);
}

static bool pretends_single_thread;

/* Takes the place of the library's function, through MPI's profiling interface. */
int MPI_Query_thread(int *provided) {
    int status = PMPI_Query_thread(provided);
    *provided = pretends_single_thread ? MPI_THREAD_SINGLE : *provided;
    return status;
}

static void an_mpi_without_threads_is_refused_on_all_ranks(void **state) {
    (void)state;
    assert_int_equal(cluster_check_threads(&world, &(Error){0}), STATUS_OK);
    pretends_single_thread = world.rank == world.size - 1;
    Error error = {0};
    assert_int_equal(cluster_check_threads(&world, &error), STATUS_BAD_INPUT);
    assert_non_null(strstr(error.message, "MPI_THREAD_FUNNELED"));
    pretends_single_thread = false;
}

int main(int argc, char **argv) {
    world = support_start_ranks(&argc, &argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_mpi_without_threads_is_refused_on_all_ranks),
        cmocka_unit_test(wire_bytes_are_those_for_other_ranks),
        cmocka_unit_test(ranges_are_taken_in_rank_order),
        cmocka_unit_test(words_are_ordered_without_a_sign),
        cmocka_unit_test(a_process_without_mpi_talks_to_itself),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    cluster_stop(&world);
    return failed;
}
