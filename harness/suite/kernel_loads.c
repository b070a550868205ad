/* The micro-benchmarks: each runs one kernel on the fixture, and has plain code check the outcome.
 */
#include "harness/suite/kernel_fixture.h"

#include "kernels/base/numbers.h"
#include "kernels/base/sketch.h"
#include "kernels/join/local_join.h"
#include "kernels/simd/loops.h"

static void run_route(Fixture *fixture, int thread) {
    ThreadLoad *own = &fixture->threads[thread];
    Route route = route_keyed(&fixture->on_nodes, LEFT, 0, NULL, 0);
    Routed routed;
    uint64_t sum = 0;
    for (size_t index = 0; index < own->foreign.batches; index++) {
        route_place(&route, partition_batch(&own->foreign, index), &routed);
        for (size_t i = 0; i < BATCH_ROWS; i++) {
            sum += routed.nodes[i];
        }
    }
    own->sum = sum;
}

static bool check_route(const Fixture *fixture, int thread) {
    const ThreadLoad *own = &fixture->threads[thread];
    uint64_t sum = 0;
    for (size_t i = 0; i < own->foreign.rows; i++) {
        uint64_t key = own->foreign.base[i].key;
        sum += plan_hot_key(&fixture->on_nodes, key) ? 0 : node_of_key(key, FIXTURE_NODES);
    }
    return sum == own->sum;
}

static void partition_all(Fixture *fixture, const Route *route, uint32_t partitions) {
    const Cluster *cluster = fixture->cluster;
    Arena *arena = &fixture->pages.arena;
    JoinSpec spec = {.memory_limit = arena->capacity, .machine = *fixture->machine};
    spec.schedule = exchange_schedule((Schedule){0}, (uint32_t)cluster->size,
                                      cluster->shares_memory, fixture->machine);
    Meter meter = meter_start(NULL, NULL);
    arena_rewind(arena, (ArenaMark){0});
    Exchange *exchange =
        exchange_open(cluster, arena, exchange_shape(&spec, route, fixture->unique.count),
                      &fixture->unique, route, (RowConsumer){0});
    partitioner_open(
        &fixture->partitioner, &fixture->pages,
        partitioner_shape(fixture->machine, partitions, (JoinSize){.rows = fixture->unique.count}));
    RowVolume volume;
    exchange_run(exchange,
                 receiver_of(partitioner_consumer(&fixture->partitioner), PHASE_PARTITION), &meter,
                 &volume, &(Traffic){0});
    partitioner_close(&fixture->partitioner, volume);
}

static void run_scatter(Fixture *fixture, int thread) {
    (void)thread;
    Plan staying = fixture->on_ranks;
    staying.inputs[LEFT].move = MOVE_STAY;
    Route route = route_keyed(&staying, LEFT, (uint32_t)fixture->cluster->rank, NULL, 0);
    JoinSize large = {.rows = 16 * MIB};
    partition_all(fixture, &route, local_join_fan_out(fixture->machine, large, large));
}

static void run_exchange(Fixture *fixture, int thread) {
    (void)thread;
    Route route = route_keyed(&fixture->on_ranks, LEFT, (uint32_t)fixture->cluster->rank, NULL, 0);
    partition_all(fixture, &route, 2);
}

/* Every row is whole and in its partition, and all ranks together have all of them. */
static bool check_partitioned(const Fixture *fixture, int thread) {
    (void)thread;
    const Partitioner *partitioner = &fixture->partitioner;
    uint64_t sums[2] = {0};
    for (uint32_t partition = 0; partition < partitioner->shape.scatter.partitions; partition++) {
        for (size_t index = 0; index < partitioner->partitions[partition].batches; index++) {
            Batch batch = partition_batch(&partitioner->partitions[partition], index);
            for (const Row *row = batch.rows; row < batch.rows + batch.count; row++) {
                sums[0] += row->ref;
                sums[1] += row->key != fixture_key(row->ref - 1) ||
                           key_pick(partition_picker(partitioner->shape.scatter.partitions),
                                    row->key) != partition;
            }
        }
    }
    cluster_sum(fixture->cluster, sums, LENGTH(sums));
    uint64_t count = fixture->unique.count;
    return sums[0] == count * (count + 1) / 2 * (uint64_t)fixture->cluster->size && sums[1] == 0;
}

/* The tables of `unique` have no key in common, like a join's partitions, so they need no clearing.
 */
static void run_build(Fixture *fixture, int thread) {
    ThreadLoad *own = &fixture->threads[thread];
    const Partition *all = fixture->kernel->is_skewed ? &own->foreign : &own->unique;
    for (size_t first = 0; first + fixture->keys <= all->rows; first += fixture->keys) {
        own->table = first == 0 || all != &own->unique ? hash_table_open(own->space, fixture->keys)
                                                       : own->table;
        own->built = partition_in_place(all->base + first, fixture->keys);
        hash_table_build(&own->table, &own->built, 1, true);
    }
}

static bool check_built(const Fixture *fixture, int thread) {
    const ThreadLoad *own = &fixture->threads[thread];
    size_t found = 0;
    for (const Row *row = own->built.base; row < own->built.base + own->built.rows; row++) {
        uint64_t entry[BATCH_ROOM];
        loops->look_up(&own->table, batch_of(row, 1), false, entry);
        found += *entry == row->ref;
        for (size_t i = 0; (*entry & ENTRY_RUN) && i < run_length(*entry); i++) {
            found += own->table.runs[run_start(*entry) + i] == row->ref;
        }
    }
    return found == fixture->keys;
}

static void add_pairs(void *answer, Pairs pairs) {
    ((Answer *)answer)->rows += pairs.count;
    ((Answer *)answer)->checksum +=
        loops->checksum(pairs.refs[LEFT], pairs.refs[RIGHT], pairs.count);
}

static void run_probe(Fixture *fixture, int thread) {
    ThreadLoad *own = &fixture->threads[thread];
    JoinOutput output = {.pairs = {add_pairs, &own->answer}};
    own->answer = (Answer){0};
    for (size_t index = 0; index < own->foreign.batches; index++) {
        probe_batch(&fixture->table, &output, LEFT, partition_batch(&own->foreign, index));
    }
}

static bool check_probe(const Fixture *fixture, int thread) {
    const ThreadLoad *own = &fixture->threads[thread];
    uint64_t keys = fixture->table_keys;
    Answer expected = {0};
    for (const Row *row = own->foreign.base; row < own->foreign.base + own->foreign.rows; row++) {
        uint64_t number = fixture_foreign_key(fixture, row->ref - 1);
        for (uint64_t i = number; number < keys && i < fixture->keys; i += keys, expected.rows++) {
            expected.checksum +=
                (uint64_t)checksum_weight(LEFT, row->ref) * checksum_weight(RIGHT, i + 1);
        }
    }
    return answers_equal(expected, own->answer);
}

/* Any words will do for ids: those of the thread's first rows. */
static const uint64_t *some_ids(const ThreadLoad *own, Side side) {
    return (const uint64_t *)(side == LEFT ? own->foreign.base : own->unique.base);
}

static void run_checksum(Fixture *fixture, int thread) {
    ThreadLoad *own = &fixture->threads[thread];
    own->sum = 0;
    for (size_t done = 0; done < FIXTURE_ROWS_PER_THREAD; done += BATCH_ROWS) {
        own->sum += loops->checksum(some_ids(own, LEFT), some_ids(own, RIGHT), BATCH_ROWS);
    }
}

static bool check_checksum(const Fixture *fixture, int thread) {
    const ThreadLoad *own = &fixture->threads[thread];
    uint64_t sum = 0;
    for (size_t i = 0; i < BATCH_ROWS; i++) {
        sum += (uint64_t)checksum_weight(LEFT, some_ids(own, LEFT)[i]) *
               checksum_weight(RIGHT, some_ids(own, RIGHT)[i]);
    }
    return own->sum == sum * (FIXTURE_ROWS_PER_THREAD / BATCH_ROWS);
}

static Bloom own_bloom(const Fixture *fixture, int thread) {
    uint32_t words = fixture->bloom.word_count / (uint32_t)fixture->machine->threads;
    return (Bloom){fixture->bloom.words + (size_t)thread * words, words};
}

static uint64_t count_stopped(const Bloom *bloom, const Partition *rows) {
    uint64_t stopped = 0;
    for (size_t index = 0; index < rows->batches; index++) {
        uint64_t lacking[BATCH_ROOM];
        bloom_test(bloom, partition_batch(rows, index), lacking);
        for (size_t i = 0; i < BATCH_ROWS; i++) {
            stopped += lacking[i] != 0;
        }
    }
    return stopped;
}

static void run_bloom_add(Fixture *fixture, int thread) {
    const Partition *rows = &fixture->threads[thread].unique;
    Bloom bloom = own_bloom(fixture, thread);
    memset(bloom.words, 0, bloom.word_count * sizeof(uint64_t));
    for (size_t index = 0; index < rows->batches; index++) {
        bloom_add(&bloom, partition_batch(rows, index));
    }
}

static bool check_bloom_add(const Fixture *fixture, int thread) {
    Bloom bloom = own_bloom(fixture, thread);
    return count_stopped(&bloom, &fixture->threads[thread].unique) == 0;
}

static void run_bloom_test(Fixture *fixture, int thread) {
    fixture->threads[thread].sum = count_stopped(&fixture->bloom, &fixture->threads[thread].unique);
}

static bool check_bloom_test(const Fixture *fixture, int thread) {
    return fixture->threads[thread].sum == 0;
}

static void run_sketch(Fixture *fixture, int thread) {
    ThreadLoad *own = &fixture->threads[thread];
    Sketch sketch = sketch_open(SKETCH_COUNTERS);
    for (size_t i = 0; i < own->foreign.rows; i++) {
        sketch_add(&sketch, own->foreign.base[i].key);
    }
    own->sum = 0;
    for (size_t i = 0; i < sketch.used; i++) {
        own->sum += sketch.counters[i].count;
    }
    sketch_close(&sketch);
}

static bool check_sketch(const Fixture *fixture, int thread) {
    return fixture->threads[thread].sum == FIXTURE_ROWS_PER_THREAD;
}

const KernelBench kernel_benches[] = {
    {"hash", run_route, check_route, .is_skewed = false},
    {"scatter", run_scatter, check_partitioned, .is_collective = true},
    {"build", run_build, check_built, .is_skewed = false},
    {"probe", run_probe, check_probe, .is_skewed = false},
    {"build-repeats", run_build, check_built, .is_skewed = true},
    {"probe-repeats", run_probe, check_probe, .is_skewed = true},
    {"checksum", run_checksum, check_checksum, .is_skewed = false},
    {"bloom-add", run_bloom_add, check_bloom_add, .is_skewed = false},
    {"bloom-test", run_bloom_test, check_bloom_test, .is_skewed = false},
    {"sketch", run_sketch, check_sketch, .is_skewed = false},
    {"route-hot", run_route, check_route, .is_skewed = true},
    {"exchange", run_exchange, check_partitioned, .is_collective = true},
    {0},
};
