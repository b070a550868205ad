/* One rank's whole join, from the hold to the sink, under every vector set. It needs only kernels/,
 * so it also runs for other processors under an emulator. */
#include "kernels/base/memory.h"
#include "kernels/join/local_join.h"
#include "kernels/join/partitioner.h"
#include "kernels/join/shared_table.h"
#include "kernels/join/sink.h"
#include "kernels/simd/loops.h"
#include "tests/unit/support/random.h"
#include "tests/unit/support/tuples.h"

#include <omp.h>
#include <stdlib.h>

enum { KEYS = 5000, THREADS = 2 };

typedef struct {
    Row *rows;
    size_t count, width; /* 0 for narrow rows */
    char *tuples;
    bool is_fixed;
    /* By key number: its rows, and the sums of their ids' and their digests' weights. */
    Answer sums[KEYS];
} Input;

static Input *random_input(Random *random, Side side, uint64_t step) {
    static const size_t most_payloads[] = {0, 0, 0, 8, 9, 24, 32, 40, 48, 112, 600};
    size_t most_payload = most_payloads[random_below(random, LENGTH(most_payloads))];
    uint64_t odd_one_in = one_in(random, 2) ? 1 : 50;
    size_t stride = tuple_bytes_for(most_payload);
    uint64_t keys = 1 + random_below(random, one_in(random, 3) ? 40 : KEYS);
    Input *input = memory_new(1, sizeof *input);
    input->count = random_below(random, keys <= 40 ? 600 : 6000);
    input->width = most_payload ? stride : 0;
    input->is_fixed = one_in(random, 2);
    input->rows = memory_new(input->count, sizeof(Row));
    input->tuples = memory_new(input->count, stride);
    for (size_t i = 0; i < input->count; i++) {
        uint64_t number = random_below(random, keys);
        uint64_t payload[80];
        size_t length = !input->is_fixed && one_in(random, odd_one_in)
                            ? random_below(random, most_payload + 1)
                            : most_payload;
        for (size_t word = 0; word * 8 < length; word++) {
            payload[word] = random_next(random);
        }
        Row wide = tuple_write(input->tuples + i * stride, number * step, i + 1, payload, length);
        input->rows[i] = input->width ? wide : (Row){wide.key, i + 1};
        input->sums[number].rows++;
        input->sums[number].checksum += checksum_weight(side, i + 1);
        input->sums[number].payload_checksum +=
            checksum_weight(side, input->width ? tuple_digest(tuple_at(wide.ref)) : i + 1);
    }
    return input;
}

static void hold_input(const Input *input, PageArena *pages, uint32_t partitions, Random *random,
                       Partitioner *partitioner) {
    const Machine machine = {THREADS, KIB << random_below(random, 10), MIB};
    RowVolume volume = {input->count, input->count * input->width};
    partitioner_open(partitioner, pages,
                     partitioner_shape(&machine, partitions,
                                       (JoinSize){input->count, input->width, input->is_fixed}));
    RowConsumer consumer = one_in(random, 2) ? partitioner_consumer(partitioner)
                                             : partitioner_copying_consumer(partitioner);
    Partition all = partition_in_place(input->rows, input->count);
#pragma omp parallel for
    for (size_t index = 0; index < all.batches; index++) {
        consumer.take(consumer.context, partition_batch(&all, index));
    }
    partitioner_close(partitioner, volume);
}

static void count_rows(void *count, Batch batch) {
    __atomic_fetch_add((uint64_t *)count, batch.count, __ATOMIC_RELAXED);
}

static void expect_answer(Input *const inputs[SIDES], Answer answer,
                          const uint64_t unmatched[SIDES]) {
    Answer expected = {0};
    uint64_t alone[SIDES] = {0};
    for (size_t key = 0; key < KEYS; key++) {
        Answer left = inputs[LEFT]->sums[key];
        Answer right = inputs[RIGHT]->sums[key];
        expected.rows += left.rows * right.rows;
        expected.checksum += left.checksum * right.checksum;
        expected.payload_checksum += inputs[LEFT]->width || inputs[RIGHT]->width
                                         ? left.payload_checksum * right.payload_checksum
                                         : 0;
        alone[LEFT] += right.rows ? 0 : left.rows;
        alone[RIGHT] += left.rows ? 0 : right.rows;
    }
    assert_memory_equal(&answer, &expected, sizeof answer);
    assert_memory_equal(unmatched, alone, sizeof alone);
}

static void check_full_join(uint64_t seed, PageArena *pages) {
    Random random = {seed << 32};
    uint64_t step = (uint64_t)1 << random_below(&random, 50);
    uint32_t partitions = 2 + (uint32_t)random_below(&random, 40);
    Input *inputs[SIDES];
    Partitioner partitioners[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        inputs[side] = random_input(&random, side, step);
        hold_input(inputs[side], pages, partitions, &random, &partitioners[side]);
    }
    Sink sink = sink_open(THREADS, (size_t[]){inputs[LEFT]->width, inputs[RIGHT]->width},
                          (PairConsumer){0});
    sink.are_cached = !scatter_has_tuple_pages(partitioners[LEFT].shape.scatter) &&
                      !scatter_has_tuple_pages(partitioners[RIGHT].shape.scatter);
    uint64_t unmatched[SIDES] = {0};
    JoinOutput output = {sink_consumer(&sink),
                         {{REPORT_UNMATCHED, .consumer = {count_rows, &unmatched[LEFT]}},
                          {REPORT_UNMATCHED, .consumer = {count_rows, &unmatched[RIGHT]}}}};
    Meter meter = meter_start(NULL, NULL);
    LocalJoin join = {{partitioners[LEFT].partitions, partitioners[RIGHT].partitions},
                      partitions,
                      THREADS,
                      (Side)(seed % SIDES),
                      &output,
                      &meter};
    size_t rows = inputs[join.build_side]->count;
    local_join_run(&join,
                   arena_take(&pages->arena, local_join_bytes(THREADS, partitions, rows, rows), 1));
    expect_answer(inputs, sink_close(&sink), unmatched);
    arena_rewind(&pages->arena, (ArenaMark){0});
    for (Side side = LEFT; side < SIDES; side++) {
        free(inputs[side]->tuples);
        free(inputs[side]->rows);
        free(inputs[side]);
    }
}

static void random_joins_give_the_sums_of_their_keys(void **state) {
    (void)state;
    PageArena pages;
    page_arena_open(&pages, 32 * MIB);
    omp_set_num_threads(THREADS);
    for (const Loops *const *set = loops_available(); *set; set++) {
        loops = *set;
        for (uint64_t seed = 0; seed < 100; seed++) {
            prefetch_goes_to_l1 = seed % 2;
            check_full_join(seed, &pages);
        }
    }
    page_arena_close(&pages);
}

/* Row i has id i + 1, and the key of row i % keys. Returns the table's ring_mask. */
static size_t check_shared_table(const Row *rows, size_t count, size_t keys) {
    Partition all = partition_in_place(rows, count);
    void *space = memset(memory_aligned(hash_table_bytes(count)), 0xff, hash_table_bytes(count));
    HashTable table = shared_table_of(hash_table_open(space, count), &all, true);
    uint8_t *times_listed = memory_new(count, 1);
    for (size_t key = 0; key < keys; key++) {
        uint64_t entry[BATCH_ROOM];
        size_t length = (count - key + keys - 1) / keys;
        assert_int_equal(loops->look_up(&table, batch_of(&rows[key], 1), false, entry), 1);
        assert_int_equal(*entry & ENTRY_RUN ? run_length(*entry) : 1, length);
        const uint64_t *refs = length > 1 ? table.runs + run_start(*entry) : entry;
        for (size_t i = 0; i < length; i++) {
            assert_true(refs[i] >= 1 && refs[i] <= count && (refs[i] - 1) % keys == key);
            assert_int_equal(times_listed[refs[i] - 1]++, 0);
        }
    }
    free(times_listed);
    free(space);
    return table.ring_mask;
}

static void threads_build_one_table_together(void **state) {
    (void)state;
    enum { ROWS = 50000 };
    static const size_t key_counts[] = {ROWS, ROWS - 5000, 700, 1};
    Row *rows = memory_new(ROWS, sizeof *rows);
    for (const Loops *const *set = loops_available(); *set; set++) {
        loops = *set;
        for (size_t at = 0; at < LENGTH(key_counts); at++) {
            omp_set_num_threads(at % 2 ? 3 : 7); /* several rounds; or more threads than slices */
            for (size_t i = 0; i < ROWS; i++) {
                rows[i] = (Row){hash_mix(i % key_counts[at]), i + 1};
            }
            assert_int_not_equal(check_shared_table(rows, ROWS, key_counts[at]), SIZE_MAX);
        }
    }
    free(rows);
}

/* They share their space, and each is shorter than the one before. */
static void oversized_partitions_are_built_in_turn(void **state) {
    (void)state;
    enum { KEYS = 150000, PARTITIONS = 3 };
    Row *rows = memory_new(KEYS, sizeof *rows);
    HashTable table = hash_table_open(memory_aligned(hash_table_bytes(KEYS)), KEYS);
    for (uint32_t partition = 0; partition < PARTITIONS; partition++) {
        size_t count = 0;
        for (uint64_t key = 0; key < KEYS / (partition + 1); key++) {
            rows[count] = (Row){key, count + 1};
            count += key_pick(partition_picker(PARTITIONS), key) == partition;
        }
        Partition all = partition_in_place(rows, count);
#pragma omp parallel num_threads(THREADS)
        shared_table_build(&table, &all, PARTITIONS, true);
        for (size_t i = 0; i < count; i++) {
            uint64_t entry[BATCH_ROOM];
            loops->look_up(&table, batch_of(&rows[i], 1), false, entry);
            assert_int_equal(*entry, i + 1);
        }
    }
    hash_table_free(&table);
    free(rows);
}

static void keys_that_fill_a_ring_are_built_by_one_thread(void **state) {
    (void)state;
    enum { ROWS = 30000, KEYS = 25000, CROWDED_KEYS = 1500 };
    Row *rows = memory_new(ROWS, sizeof *rows);
    uint64_t key = 0;
    for (size_t i = 0; i < ROWS; i++) {
        do {
            key++;
        } while (i < CROWDED_KEYS && key_pick(bucket_picker(1, 1000), key) != 0);
        rows[i] = (Row){i < KEYS ? key : rows[i - KEYS].key, i + 1};
    }
    omp_set_num_threads(THREADS);
    assert_int_equal(check_shared_table(rows, ROWS, KEYS), SIZE_MAX);
    free(rows);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_joins_give_the_sums_of_their_keys),
        cmocka_unit_test(threads_build_one_table_together),
        cmocka_unit_test(oversized_partitions_are_built_in_turn),
        cmocka_unit_test(keys_that_fill_a_ring_are_built_by_one_thread)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
