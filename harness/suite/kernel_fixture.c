#include "harness/suite/kernel_fixture.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <stdlib.h>

static Rows make_rows(Arena *arena, size_t count, uint64_t keys, bool at_random) {
    Row *rows = arena_take(arena, count, sizeof(Row));
#pragma omp parallel for
    for (size_t i = 0; i < count; i++) {
        rows[i] = (Row){fixture_key((at_random ? hash_mix(i) : i) % keys), i + 1};
    }
    return (Rows){.rows = rows, .count = count};
}

static HashTable make_table(Arena *arena, size_t count, uint64_t keys) {
    Rows rows = make_rows(arena, count, keys, false);
    Partition all = rows_in_batches(&rows);
    HashTable table = hash_table_open(arena_take(arena, hash_table_bytes(count), 1), count);
    hash_table_build(&table, &all, 1, true);
    return table;
}

/* The hot keys are the first ones, and their rows stay. */
static Plan make_plan(const Fixture *fixture, uint32_t nodes, size_t hot_keys) {
    Statistics statistics = {.nodes = nodes};
    statistics.tables[LEFT].keyed_rows = fixture->unique.count * nodes;
    statistics.tables[LEFT].largest_shard = fixture->unique.count;
    Plan plan = plan_open(&statistics);
    for (size_t i = 0; i < hot_keys; i++) {
        plan_add_spread(&plan, &(KeyFacts){.key = fixture_key(i)}, LEFT, true);
    }
    plan_close(&plan);
    return plan;
}

Fixture *fixture_open(const KernelBench *kernel, const Cluster *cluster, const Machine *machine) {
    Fixture *fixture = memory_new(1, sizeof *fixture);
    size_t threads = (size_t)machine->threads;
    size_t count = threads * FIXTURE_ROWS_PER_THREAD;
    size_t keys = round_up(machine->private_cache / 2 / TABLE_HOT_ROW_BYTES, FIXTURE_REPEATS);
    Arena *arena = &fixture->lasting;
    *fixture = (Fixture){kernel, cluster, machine, .keys = keys};
    arena_open(arena, 4 * count * sizeof(Row));
    page_arena_open(&fixture->pages, 4 * count * sizeof(Row));
    fixture->foreign = make_rows(arena, count, keys, true);
    fixture->unique = make_rows(arena, count, count, false);
    fixture->table_keys = kernel->is_skewed ? keys / FIXTURE_REPEATS : keys;
    fixture->table = make_table(arena, keys, fixture->table_keys);
    fixture->bloom.word_count = (uint32_t)(count / BLOOM_KEYS_PER_WORD);
    fixture->bloom.words = arena_take_zeroed(arena, fixture->bloom.word_count, sizeof(uint64_t));
    Partition unique = rows_in_batches(&fixture->unique);
    for (size_t index = 0; index < unique.batches; index++) {
        bloom_add(&fixture->bloom, partition_batch(&unique, index));
    }
    fixture->threads = arena_take_zeroed(arena, threads, sizeof(ThreadLoad));
    for (size_t thread = 0; thread < threads; thread++) {
        ThreadLoad *own = &fixture->threads[thread];
        own->foreign = partition_in_place(fixture->foreign.rows + thread * FIXTURE_ROWS_PER_THREAD,
                                          FIXTURE_ROWS_PER_THREAD);
        own->unique = partition_in_place(fixture->unique.rows + thread * FIXTURE_ROWS_PER_THREAD,
                                         FIXTURE_ROWS_PER_THREAD);
        own->space = arena_take(arena, hash_table_bytes(keys), 1);
    }
    fixture->on_ranks = make_plan(fixture, (uint32_t)cluster->size, 0);
    fixture->on_nodes = make_plan(fixture, FIXTURE_NODES, kernel->is_skewed ? keys / 2 : 0);
    return fixture;
}

void fixture_close(Fixture *fixture) {
    plan_free(&fixture->on_ranks);
    plan_free(&fixture->on_nodes);
    page_arena_close(&fixture->pages);
    arena_close(&fixture->lasting);
    free(fixture);
}
