#include "harness/suite/kernel_bench.h"

#include "harness/options/options.h"
#include "harness/run/timing.h"
#include "harness/suite/kernel_fixture.h"
#include "kernels/base/messages.h"
#include "kernels/base/numbers.h"
#include "kernels/simd/loops.h"

#include <omp.h>
#include <string.h>

const KernelBench *kernel_bench_named(const char *name, Error *error) {
    const char *names[32] = {0};
    for (size_t i = 0; kernel_benches[i].name; i++) {
        names[i] = kernel_benches[i].name;
    }
    int chosen = parse_choice("kernel", name, names, error);
    return chosen < 0 ? NULL : &kernel_benches[chosen];
}

static void run_once(Fixture *fixture) {
    if (fixture->kernel->is_collective) {
        fixture->kernel->run(fixture, 0);
        return;
    }
#pragma omp parallel
    fixture->kernel->run(fixture, omp_get_thread_num());
}

static bool came_out_right(const Fixture *fixture) {
    int parts = fixture->kernel->is_collective ? 1 : fixture->machine->threads;
    uint64_t right = true;
    for (int thread = 0; thread < parts; thread++) {
        right &= fixture->kernel->check(fixture, thread);
    }
    cluster_min(fixture->cluster, &right, 1);
    return right;
}

static double timed_run(void *context) {
    Fixture *fixture = context;
    cluster_barrier(fixture->cluster);
    double start = omp_get_wtime();
    run_once(fixture);
    return cluster_slowest(fixture->cluster, omp_get_wtime() - start);
}

/* This rank's events, summed over its threads, for each of its rows. */
static void count_per_row(Fixture *fixture, KernelRecord *record) {
    Counters *counters = counters_start(fixture->machine->threads);
    Meter meter = meter_start(counters ? counters_enter : NULL, counters);
    meter_enter_all(&meter, PHASE_PROBE);
    run_once(fixture);
    meter_enter_all(&meter, PHASE_NONE);
    RankRecord own = {0};
    counters_finish(counters, own.counters);
    for (size_t i = 0; i < own.counters[PHASE_PROBE].count; i++) {
        const EventCount *event = &own.counters[PHASE_PROBE].items[i];
        double total = 0;
        for (size_t thread = 0; thread < event->threads.count; thread++) {
            total += (double)event->threads.items[thread];
        }
        LIST_ADD(&record->counters_per_row,
                 (EventRate){text_copy(event->event), total / (double)fixture->unique.count});
    }
    schema_free(&rank_schema, &own);
}

static double time_copy(const Fixture *fixture) {
    Shard shards[SIDES] = {{.keyed = fixture->foreign}, {.keyed = fixture->unique}};
    Table tables[SIDES] = {{.shards = &shards[LEFT]}, {.shards = &shards[RIGHT]}};
    return copy_time(fixture->cluster, tables,
                     &(JoinSpec){.machine = *fixture->machine, .memory_limit = GIB}) /
           SIDES;
}

const Benchmark *kernel_bench_run(const KernelBench *kernel, const char *name,
                                  const Cluster *cluster, const Pinning *pinning, int repetitions,
                                  Result *result, Error *error) {
    progress("%s", name);
    loops_select(NULL);
    Fixture *fixture = fixture_open(kernel, cluster, &pinning->machine);
    Benchmark record = {
        .kind = BENCHMARK_KERNEL,
        .name = text_copy(name),
        .vector = text_copy(loops->name),
        .prefetch = text_copy(prefetch_name()),
        .ranks = (uint64_t)cluster->size,
        .threads = (uint64_t)pinning->machine.threads,
        .input_rows = fixture->unique.count * (uint64_t)cluster->size,
    };
    record.timing.first_seconds = timed_run(fixture);
    char *report = timing_repeat(cluster, pinning, &record, repetitions, timed_run, fixture);
    count_per_row(fixture, &record.kernel);
    record.timing.copy_seconds = time_copy(fixture);
    if (strcmp(kernel->name, phase_names[PHASE_EXCHANGE]) == 0) {
        record.kernel.phase_seconds[PHASE_EXCHANGE] = samples_median_of(&record.timing.seconds);
    }
    bool is_right = came_out_right(fixture);
    fixture_close(fixture);
    if (!is_right) {
        error_set(error, STATUS_WRONG, "%s gave a wrong result", name);
    }
    return result_add(is_right ? result : NULL, &record, report);
}
