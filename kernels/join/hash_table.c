#include "kernels/join/hash_table.h"

#include "kernels/base/arena.h"
#include "kernels/base/heartbeat.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "kernels/simd/loops.h"

#include <stdlib.h>
#include <string.h>

/* Overflows cost a table in the cache more than space does, so the first rows get half as many
 * buckets again, and the very first more still. */
size_t hash_table_buckets(size_t rows) {
    enum { TINY_SPARE = 128, MOST_SPARE = 65536 };
    return rows / 2 + min_u64(rows / 4, MOST_SPARE) + min_u64(rows + 1, TINY_SPARE);
}

static size_t bucket_bytes(size_t rows) {
    return hash_table_buckets(rows) * (sizeof(Bucket) + 1);
}

static size_t run_bytes(size_t rows) {
    return (rows + BATCH_SLACK) * sizeof(uint64_t);
}

size_t hash_table_bytes(size_t most_rows) {
    return round_up(bucket_bytes(most_rows) + run_bytes(most_rows), ARENA_ALIGNMENT);
}

HashTable hash_table_open(void *space, size_t most_rows) {
    HashTable table = {.buckets = space};
    table.runs = (uint64_t *)(table.buckets + hash_table_buckets(most_rows));
    table.fills = (uint8_t *)(table.runs + most_rows + BATCH_SLACK);
    return table;
}

HashTable hash_table_borrow(Pool *pool, size_t rows) {
    Bucket *buckets = pool_take(pool, bucket_bytes(rows));
    return buckets
               ? (HashTable){buckets, (uint8_t *)(buckets + hash_table_buckets(rows)), .pool = pool}
               : (HashTable){0};
}

void hash_table_give_back(HashTable *table, size_t rows) {
    pool_give(table->pool, table->buckets, bucket_bytes(rows));
    pool_give(table->pool, table->runs, run_bytes(rows));
    *table = (HashTable){0};
}

bool hash_table_take_runs(HashTable *table, size_t rows) {
    if (table->has_repeats && !table->runs) {
        table->runs = pool_take(table->pool, run_bytes(rows));
    }
    return table->has_repeats && table->runs;
}

void hash_table_build(HashTable *table, const Partition *rows, uint32_t partitions,
                      bool lists_rows) {
    size_t buckets = hash_table_buckets(rows->rows);
    if (buckets > table->cleared_buckets) {
        memset(table->buckets + table->cleared_buckets, 0,
               (buckets - table->cleared_buckets) * sizeof(Bucket));
        table->cleared_buckets = buckets;
    }
    memset(table->fills, 0, buckets);
    hash_table_reset(table, bucket_picker(partitions, (uint32_t)buckets), SIZE_MAX);
    LINE_ALIGNED Row space[BATCH_ROWS];
    for (size_t index = 0; index < rows->batches; index++) {
        loops->insert(table, partition_read(rows, index, space));
        heartbeat();
    }
    size_t listed = 0;
    bool fills_runs = lists_rows && hash_table_take_runs(table, rows->rows);
    for (size_t index = 0; fills_runs && index < rows->batches; index++) {
        listed = loops->fill_runs(table, partition_read(rows, index, space), listed);
        heartbeat();
    }
}

HashTable hash_table_of_keys(const uint64_t *keys, size_t count) {
    Row *rows = memory_new(count, sizeof *rows);
    for (size_t i = 0; i < count; i++) {
        rows[i] = (Row){keys[i], i + 1};
    }
    HashTable table = hash_table_open(memory_aligned(hash_table_bytes(count)), count);
    Partition all = partition_in_place(rows, count);
    hash_table_build(&table, &all, 1, false);
    free(rows);
    return table;
}

void hash_table_free(HashTable *table) {
    free(table->buckets);
    *table = (HashTable){0};
}
