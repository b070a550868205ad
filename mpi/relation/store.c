#include "mpi/relation/store.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <stdlib.h>

Table store_open(const Cluster *cluster, Storage storage, uint32_t nodes) {
    Table table = {.storage = storage, .nodes = nodes, .first_node = (uint32_t)cluster->rank};
    table.shard_count = cluster->size == 1 && storage != STORED_REPLICATED ? nodes : 1;
    table.shards = memory_new(table.shard_count, sizeof(Shard));
    return table;
}

uint32_t store_node_of(const Table *table, Row row, bool is_null) {
    switch (table->storage) {
    case STORED_BY_KEY:
        return is_null ? node_of_null(table->nodes) : node_of_key(row.key, table->nodes);
    case STORED_ROUND_ROBIN:
        return (uint32_t)((row.id - 1) % table->nodes);
    case STORED_IN_ORDER:
        return (uint32_t)((row.id - 1) * table->nodes / table->total_rows);
    default:
        return node_of_id(row.id, table->nodes);
    }
}

static void append(Table *table, const NewRow *new_row) {
    Shard *shard = &table->shards[table->shard_count > 1 ? new_row->node : 0];
    Rows *rows = new_row->is_null ? &shard->nulls : &shard->keyed;
    if (rows->count == rows->capacity) {
        rows->rows = memory_grow(rows->rows, &rows->capacity, rows->count + 1, sizeof(Row));
        if (new_row->weight) {
            rows->weights = memory_resize(rows->weights, rows->capacity, sizeof(uint64_t));
        }
    }
    if (rows->weights) {
        rows->weights[rows->count] = new_row->weight;
    }
    rows->rows[rows->count++] =
        (Row){new_row->is_null ? new_row->row.id : new_row->row.key, new_row->row.id};
}

static void append_all(Table *table, const NewRow *rows, size_t count) {
    for (size_t i = 0; i < count; i++) {
        append(table, &rows[i]);
    }
}

static Bytes send_to_nodes(const Cluster *cluster, const NewRow *rows, size_t count) {
    uint32_t *ranks = memory_resize(NULL, count, sizeof *ranks);
    for (size_t i = 0; i < count; i++) {
        ranks[i] = rows[i].node;
    }
    Bytes arrived = cluster_deal(cluster, rows, sizeof *rows, count, ranks);
    free(ranks);
    return arrived;
}

void store_rows(const Cluster *cluster, Table *table, const NewRow *rows, size_t count) {
    if (cluster->size == 1) {
        append_all(table, rows, count);
        return;
    }
    Bytes arrived = table->storage == STORED_REPLICATED
                        ? cluster_gather_all(cluster, rows, count * sizeof *rows)
                        : send_to_nodes(cluster, rows, count);
    append_all(table, arrived.data, arrived.size / sizeof *rows);
    free(arrived.data);
}

static int compare_ids(const void *a, const void *b) {
    uint64_t first = ((const Row *)a)->id;
    uint64_t second = ((const Row *)b)->id;
    return (first > second) - (first < second);
}

/* Returns how many table rows these stand for. */
static uint64_t put_in_order(Rows *rows) {
    bool ordered = true;
    for (size_t i = 1; i < rows->count; i++) {
        ordered &= rows->rows[i - 1].id < rows->rows[i].id;
    }
    if (!ordered && !rows->weights) {
        qsort(rows->rows, rows->count, sizeof(Row), compare_ids);
    }
    return rows_total(rows);
}

void store_close(const Cluster *cluster, Table *table) {
    table->total_rows = 0;
    for (uint32_t shard = 0; shard < table->shard_count; shard++) {
        table->total_rows += put_in_order(&table->shards[shard].keyed);
        table->total_rows += put_in_order(&table->shards[shard].nulls);
    }
    if (table->storage != STORED_REPLICATED) {
        cluster_sum(cluster, &table->total_rows, 1);
    }
}
