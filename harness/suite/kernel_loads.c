#include "harness/suite/kernel_loads.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "kernels/base/sketch.h"

#include <stdlib.h>
#include <string.h>

enum { REPEATS = 8 };

static Row *make_rows(Arena *arena, size_t count, uint64_t keys, bool at_random) {
    Row *rows = arena_take(arena, count, sizeof(Row));
#pragma omp parallel for
    for (size_t i = 0; i < count; i++) {
        rows[i] = (Row){hash_seeded(1, (at_random ? hash_mix(i) : i) % keys), i + 1};
    }
    return rows;
}

static void make_plans(Fixture *fixture, size_t keys) {
    Statistics statistics = {.nodes = (uint32_t)fixture->cluster->size};
    statistics.tables[LEFT].keyed_rows = fixture->rows.count * statistics.nodes;
    statistics.tables[LEFT].largest_shard = fixture->rows.count;
    fixture->hashing = plan_open(&statistics);
    plan_close(&fixture->hashing);
    statistics.nodes = 96;
    fixture->with_hot_keys = plan_open(&statistics);
    for (size_t i = 0; i < keys / 2; i++) {
        plan_add_spread(&fixture->with_hot_keys, &(KeyFacts){.key = hash_seeded(1, i)}, LEFT,
                        false);
    }
    plan_close(&fixture->with_hot_keys);
}

Fixture *fixture_open(const Cluster *cluster, const Machine *machine) {
    Fixture *fixture = memory_new(1, sizeof *fixture);
    size_t threads = (size_t)machine->threads;
    size_t count = threads * FIXTURE_ROWS_PER_THREAD;
    size_t keys = min_u64(machine->private_cache / 2 / (table_bytes(KIB) / KIB), CHAINED_MAX_ROWS);
    Arena *arena = &fixture->lasting;
    *fixture = (Fixture){.cluster = cluster, .machine = machine};
    arena_open(arena, 4 * count * sizeof(Row));
    arena_open(&fixture->scratch, 2 * count * sizeof(Row));
    depot_open(&fixture->depot, 4 * count * sizeof(Row));
    fixture->depot.slab_packets = 2 * MIB / PACKET_BYTES;
    fixture->rows = (Rows){.rows = make_rows(arena, count, keys, true), .count = count};
    fixture->spread = (Rows){.rows = make_rows(arena, count, count, false), .count = count};
    fixture->build_rows = partition_in_place(fixture->spread.rows, keys);
    Partition repeating = partition_in_place(make_rows(arena, keys, keys / REPEATS, false), keys);
    loops->build_chained(&fixture->build_rows, arena_take(arena, table_bytes(keys), 1),
                         &fixture->chained);
    fixture->sorted =
        loops->build_sorted(&fixture->build_rows, arena_take(arena, table_bytes(keys), 1));
    fixture->repeating = loops->build_sorted(&repeating, arena_take(arena, table_bytes(keys), 1));
    fixture->bloom.word_count = (uint32_t)(count / BLOOM_KEYS_PER_WORD);
    fixture->bloom.words = arena_take_zeroed(arena, fixture->bloom.word_count, sizeof(uint64_t));
    fixture->sinks = arena_take_zeroed(arena, threads, sizeof(Sink));
    fixture->threads = arena_take_zeroed(arena, threads, sizeof(ThreadLoad));
    for (size_t thread = 0; thread < threads; thread++) {
        fixture->threads[thread].rows = partition_in_place(
            fixture->rows.rows + thread * FIXTURE_ROWS_PER_THREAD, FIXTURE_ROWS_PER_THREAD);
        fixture->threads[thread].space = arena_take(arena, table_bytes(keys), 1);
    }
    make_plans(fixture, keys);
    return fixture;
}

void fixture_close(Fixture *fixture) {
    plan_free(&fixture->hashing);
    plan_free(&fixture->with_hot_keys);
    depot_close(&fixture->depot);
    arena_close(&fixture->scratch);
    arena_close(&fixture->lasting);
    free(fixture);
}

static Partition unique_rows(const Fixture *fixture, int thread) {
    return partition_in_place(fixture->spread.rows + (size_t)thread * FIXTURE_ROWS_PER_THREAD,
                              FIXTURE_ROWS_PER_THREAD);
}

static void route_all(Fixture *fixture, int thread, const Plan *plan) {
    ThreadLoad *own = &fixture->threads[thread];
    Route route = route_keyed(plan, LEFT, 0, NULL, 0);
    Routed routed;
    for (size_t index = 0; index < own->rows.pieces; index++) {
        route_rows(&route, partition_piece(&own->rows, index), &routed);
        own->kept += routed.nodes[0];
    }
}

static void run_hash(Fixture *fixture, int thread) {
    route_all(fixture, thread, &fixture->hashing);
}

static void run_route_hot(Fixture *fixture, int thread) {
    route_all(fixture, thread, &fixture->with_hot_keys);
}

static void partition_rows(Fixture *fixture, const Route *route, uint32_t partitions) {
    const Cluster *cluster = fixture->cluster;
    Meter meter = meter_start(NULL, NULL);
    Exchange exchange = {cluster,
                         fixture->machine,
                         exchange_schedule((Schedule){0}, (uint32_t)cluster->size,
                                           cluster->shares_memory, fixture->machine,
                                           fixture->scratch.capacity),
                         &fixture->depot,
                         &fixture->scratch,
                         &meter,
                         .sinks = fixture->sinks};
    fixture->threads[0].kept += exchange_rows(&exchange, &fixture->spread, route, partitions)->rows;
    arena_rewind(&fixture->depot.arena, 0);
}

static void run_scatter(Fixture *fixture, int thread) {
    (void)thread;
    Plan staying = fixture->hashing;
    staying.moves[LEFT] = MOVE_STAY;
    Route route = route_keyed(&staying, LEFT, 0, NULL, 0);
    partition_rows(fixture, &route, local_join_max_streams(fixture->machine) / 2 + 1);
}

static void run_exchange(Fixture *fixture, int thread) {
    (void)thread;
    Route route = route_keyed(&fixture->hashing, LEFT, (uint32_t)fixture->cluster->rank, NULL, 0);
    partition_rows(fixture, &route, 2);
}

static void build_tables(Fixture *fixture, int thread, bool chained) {
    Partition all = unique_rows(fixture, thread);
    ThreadLoad *own = &fixture->threads[thread];
    for (size_t first = 0; first < all.rows; first += fixture->build_rows.rows) {
        Partition part = partition_in_place(all.base + first,
                                            min_u64(fixture->build_rows.rows, all.rows - first));
        own->kept += chained ? loops->build_chained(&part, own->space, &(ChainedTable){0})
                             : loops->build_sorted(&part, own->space).count;
    }
}

static void run_build_chained(Fixture *fixture, int thread) {
    build_tables(fixture, thread, true);
}

static void run_build_sorted(Fixture *fixture, int thread) {
    build_tables(fixture, thread, false);
}

static void run_probe_chained(Fixture *fixture, int thread) {
    const Partition *rows = &fixture->threads[thread].rows;
    loops->probe_chained(&fixture->chained, rows, 0, rows->pieces, LEFT, &fixture->sinks[thread]);
}

static void probe_sorted(Fixture *fixture, int thread, const SortedTable *table) {
    const Partition *rows = &fixture->threads[thread].rows;
    for (size_t index = 0; index < rows->pieces; index++) {
        loops->probe_sorted(table, partition_piece(rows, index), LEFT, &fixture->sinks[thread],
                            NULL);
    }
}

static void run_probe_sorted(Fixture *fixture, int thread) {
    probe_sorted(fixture, thread, &fixture->sorted);
}

static void run_probe_repeats(Fixture *fixture, int thread) {
    probe_sorted(fixture, thread, &fixture->repeating);
}

static void run_checksum(Fixture *fixture, int thread) {
    for (size_t done = 0; done < FIXTURE_ROWS_PER_THREAD; done += SINK_BATCH) {
        fixture->sinks[thread].pending = SINK_BATCH;
        sink_flush(&fixture->sinks[thread]);
    }
}

static void run_bloom_add(Fixture *fixture, int thread) {
    Partition rows = unique_rows(fixture, thread);
    size_t words = fixture->bloom.word_count / (size_t)fixture->machine->threads;
    Bloom own = {memset(fixture->bloom.words + (size_t)thread * words, 0, words * sizeof(uint64_t)),
                 (uint32_t)words};
    for (size_t index = 0; index < rows.pieces; index++) {
        bloom_add(&own, partition_piece(&rows, index));
    }
}

static void run_bloom_test(Fixture *fixture, int thread) {
    Partition rows = unique_rows(fixture, thread);
    bool passes[BATCH_ROWS];
    for (size_t index = 0; index < rows.pieces; index++) {
        bloom_test(&fixture->bloom, partition_piece(&rows, index), passes);
        fixture->threads[thread].kept += passes[0];
    }
}

static void run_sketch(Fixture *fixture, int thread) {
    ThreadLoad *own = &fixture->threads[thread];
    Sketch sketch = {0};
    for (size_t i = 0; i < own->rows.rows; i++) {
        sketch_add(&sketch, own->rows.base[i].key, 1);
    }
    own->kept += sketch.counts[0];
}

const KernelBench kernel_benches[] = {
    {"hash", run_hash, false},
    {"scatter", run_scatter, true},
    {"build-chained", run_build_chained, false},
    {"probe-chained", run_probe_chained, false},
    {"build-sorted", run_build_sorted, false},
    {"probe-sorted", run_probe_sorted, false},
    {"probe-repeats", run_probe_repeats, false},
    {"checksum", run_checksum, false},
    {"bloom-add", run_bloom_add, false},
    {"bloom-test", run_bloom_test, false},
    {"sketch", run_sketch, false},
    {"route-hot", run_route_hot, false},
    {"exchange", run_exchange, true},
    {0},
};
