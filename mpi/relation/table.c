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
    if (table->model) {
        table->model->free(table->model);
    }
    free(table->shards);
    free(table->blocks);
    *table = (Table){0};
}

uint64_t table_clustered_rows(const Table *table) {
    enum { WINDOW = 16, WINDOWS = 256 };
    uint64_t clustered = 0;
    for (uint32_t shard = 0; shard < table_counted_shards(table); shard++) {
        const Rows *keyed = &table->shards[shard].keyed;
        size_t stride = max_u64(keyed->count / WINDOWS, WINDOW);
        for (size_t first = 0; keyed->rows && first + stride <= keyed->count; first += stride) {
            bool is_one_key = true;
            for (size_t i = first + 1; i < first + WINDOW; i++) {
                is_one_key &= keyed->rows[i].key == keyed->rows[first].key;
            }
            clustered += is_one_key ? stride : 0;
        }
    }
    return clustered;
}

uint64_t rows_total(const Rows *rows) {
    uint64_t total = rows->weights ? 0 : rows->count;
    for (size_t i = 0; rows->weights && i < rows->count; i++) {
        total += rows->weights[i];
    }
    return total;
}

/* The first id of a node's share under STORED_IN_ORDER, less one. */
static uint64_t ordered_start(const Table *table, uint64_t node) {
    return divide_up(node * table->total_rows, table->nodes);
}

uint64_t table_id_at(const Table *table, uint32_t node, uint64_t index) {
    uint32_t nodes = table->nodes;
    switch (table->storage) {
    case STORED_REPLICATED:
        return index + 1;
    case STORED_IN_ORDER:
        return ordered_start(table, node) + index + 1;
    case STORED_ROUND_ROBIN:
        return index * nodes + node + 1;
    default:
        return index * nodes + (node + nodes - node_of_run_start(index, nodes)) % nodes + 1;
    }
}

size_t table_rows_on(const Table *table, uint32_t node) {
    if (table->storage == STORED_REPLICATED) {
        return table->total_rows;
    }
    if (table->storage == STORED_IN_ORDER) {
        return ordered_start(table, node + (uint64_t)1) - ordered_start(table, node);
    }
    size_t whole_runs = table->total_rows / table->nodes;
    return whole_runs + (table_id_at(table, node, whole_runs) <= table->total_rows);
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
    if (table->stream) {
        for (uint32_t shard = 0; shard < table_counted_shards(table); shard++) {
            table->stream->sample(table->stream, shard, 1, 0, consumer);
        }
        return;
    }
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
