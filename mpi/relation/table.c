#include "mpi/relation/table.h"

#include "kernels/base/heartbeat.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <stdlib.h>

static void rows_free(Rows *rows) {
    free(rows->rows);
    free(rows->weights);
}

void table_free(Table *table) {
    for (uint32_t shard = 0; shard < table->shard_count; shard++) {
        rows_free(&table->shards[shard].keyed);
        rows_free(&table->shards[shard].nulls);
    }
    for (size_t block = 0; block < table->block_count; block++) {
        free(table->blocks[block].start);
    }
    free(table->shards);
    free(table->blocks);
    *table = (Table){0};
}

uint64_t rows_total(const Rows *rows) {
    uint64_t total = rows->weights ? 0 : rows->count;
    for (size_t i = 0; rows->weights && i < rows->count; i++) {
        total += rows->weights[i];
    }
    return total;
}

void *table_take_tuples(Table *table, size_t bytes) {
    TupleBlock *last = table->block_count ? &table->blocks[table->block_count - 1] : NULL;
    if (!last || last->used + bytes > last->capacity) {
        size_t capacity = max_u64(bytes, last ? min_u64(2 * last->capacity, 32 * MIB) : 64 * KIB);
        table->blocks = memory_grow(table->blocks, &table->block_capacity, table->block_count + 1,
                                    sizeof(TupleBlock));
        last = &table->blocks[table->block_count++];
        *last = (TupleBlock){memory_aligned(capacity), 0, capacity};
    }
    last->used += bytes;
    return last->start + last->used - bytes;
}

void table_scan(const Table *table, RowConsumer consumer) {
#pragma omp parallel
    for (uint32_t shard = 0; shard < table_counted_shards(table); shard++) {
        Partition rows = rows_in_batches(&table->shards[shard].keyed);
#pragma omp for nowait
        for (size_t index = 0; index < rows.batches; index++) {
            consumer.take(consumer.context, partition_batch(&rows, index));
            heartbeat();
        }
    }
}
