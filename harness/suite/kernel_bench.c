#include "harness/suite/kernel_bench.h"

#include "harness/cli/messages.h"
#include "harness/cli/options.h"
#include "harness/host/counters.h"
#include "harness/measure/calibrate.h"
#include "harness/measure/timing.h"
#include "harness/results/result_file.h"
#include "harness/results/samples.h"
#include "harness/suite/kernel_loads.h"
#include "kernels/base/numbers.h"

#include <omp.h>
#include <string.h>

const KernelBench *kernel_bench_named(const char *name, Error *error) {
    const char *names[32] = {0};
    for (size_t i = 0; kernel_benches[i].name; i++) {
        names[i] = kernel_benches[i].name;
    }
    int chosen = options_choose("kernel", name, names, error);
    return chosen < 0 ? NULL : &kernel_benches[chosen];
}

typedef struct {
    const KernelBench *kernel;
    Fixture *fixture;
    json_t *seconds;
} Bench;

static void run_once(const Bench *bench) {
    if (bench->kernel->is_collective) {
        bench->kernel->run(bench->fixture, 0);
        return;
    }
#pragma omp parallel
    bench->kernel->run(bench->fixture, omp_get_thread_num());
}

static double timed_run(void *context) {
    const Bench *bench = context;
    cluster_barrier(bench->fixture->cluster);
    double start = omp_get_wtime();
    run_once(bench);
    double seconds = cluster_slowest(bench->fixture->cluster, omp_get_wtime() - start);
    json_array_append_new(bench->seconds, json_real(seconds));
    return seconds;
}

/* This rank's events, summed over its threads, for each of its rows. */
static json_t *count_per_row(const Bench *bench) {
    Counters *counters = counters_start(bench->fixture->machine->threads);
    Meter meter = meter_start(counters ? counters_enter : NULL, counters);
    meter_enter_all(&meter, PHASE_PROBE);
    run_once(bench);
    meter_enter_all(&meter, PHASE_NONE);
    json_t *phases = counters_finish(counters);
    json_t *per_row = json_object();
    const char *event = NULL;
    json_t *counts = NULL;
    json_object_foreach(json_object_get(phases, phase_names[PHASE_PROBE]), event, counts) {
        double total = 0;
        for (size_t thread = 0; thread < json_array_size(counts); thread++) {
            total += json_number_value(json_array_get(counts, thread));
        }
        set_number(per_row, event, total / (double)bench->fixture->rows.count);
    }
    json_decref(phases);
    return per_row;
}

static double time_copy(const Fixture *fixture) {
    Shard shards[SIDES] = {{.keyed = fixture->rows}, {.keyed = fixture->spread}};
    Table tables[SIDES] = {{.shards = &shards[LEFT]}, {.shards = &shards[RIGHT]}};
    return calibrate_copy(fixture->cluster, tables,
                          &(JoinSpec){.machine = *fixture->machine, .memory_limit = GIB}) /
           SIDES;
}

const json_t *kernel_bench_run(const KernelBench *kernel, const char *name, const Cluster *cluster,
                               const Machine *machine, int repetitions, json_t *result) {
    progress("%s", name);
    loops_select(NULL);
    Bench bench = {kernel, fixture_open(cluster, machine), json_array()};
    run_once(&bench);
    json_t *report = timing_repeat(cluster, name, repetitions, timed_run, &bench);
    json_t *counters = count_per_row(&bench);
    json_t *record = json_pack("{ss ss si si ss so so}", "name", name, "status", "ok", "ranks",
                               cluster->size, "threads", machine->threads, "vector", loops->name,
                               "seconds", bench.seconds, "counters_per_row", counters);
    set_count(record, "input_rows", bench.fixture->rows.count * (uint64_t)cluster->size);
    set_number(record, "copy_seconds", time_copy(bench.fixture));
    if (strcmp(kernel->name, phase_names[PHASE_EXCHANGE]) == 0) {
        set_number(member_or_new(record, "phase_seconds", json_object), kernel->name,
                   json_median(bench.seconds));
    }
    fixture_close(bench.fixture);
    const json_t *entries = json_object_get(report, "benchmarks");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_object_update(json_array_get(entries, i), counters);
    }
    if (result) {
        return result_add(result, "kernels", record, report);
    }
    json_decref(record);
    return NULL;
}
