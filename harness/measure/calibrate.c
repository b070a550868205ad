#include "harness/measure/calibrate.h"

#include "datasets/generate/generate.h"
#include "harness/results/samples.h"
#include "kernels/base/numbers.h"
#include "mpi/exec/join.h"
#include "mpi/plan/strategy.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum { TRIALS = 5, FEWEST_TRIALS = 3 };

/* A copy that takes this long is little disturbed by one interruption, and is repeated less. */
static const double STEADY_SECONDS = 0.01;

/* Far beyond any cache, so a larger destination would be no slower. */
static const uint64_t LARGEST_DESTINATION = 512 * MIB;

/* A table's bytes lie in stretches: its blocks of tuples if it has any, or else its rows. */
static size_t stretch_count(const Table *table) {
    return table->format.has_tuples ? table->block_count : 2;
}

static Bytes stretch(const Table *table, size_t index) {
    if (table->format.has_tuples) {
        return (Bytes){table->blocks[index].start, table->blocks[index].used};
    }
    const Rows *rows = index ? &table->shards[0].nulls : &table->shards[0].keyed;
    return (Bytes){rows->rows, rows->count * sizeof(Row)};
}

/* Each thread copies its share of the rows to its part of `space`, in slices if they do not fit. */
static void copy_tables(const Table tables[SIDES], char *space, size_t part) {
#pragma omp parallel
    {
        size_t thread = (size_t)omp_get_thread_num();
        size_t threads = (size_t)omp_get_num_threads();
        size_t filled = 0;
        for (Side side = LEFT; side < SIDES; side++) {
            for (size_t i = 0; i < stretch_count(&tables[side]); i++) {
                Bytes from = stretch(&tables[side], i);
                size_t at = share_start(from.size / sizeof(Row), thread, threads) * sizeof(Row);
                size_t end =
                    share_start(from.size / sizeof(Row), thread + 1, threads) * sizeof(Row);
                while (at < end) {
                    filled = end - at > part - filled ? 0 : filled;
                    size_t length = min_u64(end - at, part);
                    memcpy(space + thread * part + filled, (const char *)from.data + at, length);
                    filled += length;
                    at += length;
                }
            }
        }
    }
}

double calibrate_copy(const Cluster *cluster, const Table tables[SIDES], const JoinSpec *spec) {
    uint64_t bytes = 0;
    for (Side side = LEFT; side < SIDES; side++) {
        for (size_t i = 0; i < stretch_count(&tables[side]); i++) {
            bytes += stretch(&tables[side], i).size;
        }
    }
    size_t threads = (size_t)spec->machine.threads;
    size_t part =
        round_up(min_u64(bytes, min_u64(spec->memory_limit, LARGEST_DESTINATION)) / threads +
                     4 * sizeof(Row),
                 64);
    Arena destination;
    arena_open(&destination, part * threads);
    copy_tables(tables, destination.base, part);
    Samples seconds = {0};
    for (int trial = 0;
         trial < (trial && seconds.values[0] > STEADY_SECONDS ? FEWEST_TRIALS : TRIALS); trial++) {
        cluster_barrier(cluster);
        double start = omp_get_wtime();
        copy_tables(tables, destination.base, part);
        samples_add(&seconds, cluster_slowest(cluster, omp_get_wtime() - start));
    }
    double median = samples_median(&seconds);
    free(seconds.values);
    arena_close(&destination);
    return median;
}

static Speeds time_small_join(const Cluster *cluster, const Table tables[SIDES],
                              const JoinSpec *spec) {
    Depot memory = {0};
    Samples row_seconds = {0};
    Samples byte_seconds = {0};
    double rows = (double)(tables[LEFT].total_rows + tables[RIGHT].total_rows) / cluster->size;
    join_run(cluster, tables, spec, &memory, &(JoinTaps){0});
    for (int trial = 0; trial < 3; trial++) {
        JoinRun run = join_run(cluster, tables, spec, &memory, &(JoinTaps){0});
        const double *phases = run.phase_seconds;
        double working = phases[PHASE_PARTITION] + phases[PHASE_BUILD] + phases[PHASE_PROBE];
        samples_add(&row_seconds, cluster_slowest(cluster, working / rows));
        samples_add(&byte_seconds,
                    cluster_slowest(cluster, phases[PHASE_EXCHANGE] /
                                                 (double)max_u64(run.work.traffic.bytes_sent, 1)));
    }
    Speeds speeds = speeds_nominal(spec->machine.threads);
    double slowness = samples_median(&row_seconds) / speeds_row_seconds(&speeds);
    for (Step step = 0; step < STEPS; step++) {
        speeds.step_seconds[step] *= slowness;
    }
    if (cluster->size > 1) {
        speeds.network.byte_seconds = samples_median(&byte_seconds);
    }
    free(row_seconds.values);
    free(byte_seconds.values);
    depot_close(&memory);
    return speeds;
}

Speeds calibrate_speeds(const Cluster *cluster, const JoinSpec *spec) {
    JoinSpec trial = *spec;
    trial.type = JOIN_INNER;
    trial.strategy = &strategy_redistribute;
    trial.memory_limit = spec->memory_limit / 2;
    Workload workload = *workload_named("uniform");
    uint64_t rows_per_rank = clamp_u64(spec->memory_limit / 256, 1, 256 * KIB);
    workload.rows[LEFT] = workload.rows[RIGHT] = rows_per_rank * (uint64_t)cluster->size;
    Generator generator = generator_open(&workload, 0);
    Table tables[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        tables[side] =
            generate_table(cluster, &generator, side, STORED_BY_ID,
                           (Placement){&placement_hash, (uint32_t)cluster->size, NULL}, false);
    }
    Meter meter = meter_start(NULL, NULL);
    Plan plan = strategy_plan(cluster, tables, &trial, &meter);
    Speeds speeds = budget_of(&trial, &plan).fits ? time_small_join(cluster, tables, &trial)
                                                  : speeds_nominal(spec->machine.threads);
    plan_free(&plan);
    table_free(&tables[LEFT]);
    table_free(&tables[RIGHT]);
    return speeds;
}

Speeds calibrate_own_cores(const Machine *machine) {
    static Speeds known;
    if (known.threads != machine->threads) {
        Cluster alone = cluster_alone();
        known = calibrate_speeds(
            &alone, &(JoinSpec){.memory_limit = 256 * MIB,
                                .machine = *machine,
                                .schedule = exchange_schedule((Schedule){0}, 1, true, machine)});
    }
    return known;
}
