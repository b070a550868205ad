#include "mpi/relation/store.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <stdlib.h>

Table store_open(const Cluster *cluster, Storage storage, RowFormat format, uint32_t nodes) {
    Table table = {.storage = storage,
                   .format = format,
                   .nodes = nodes,
                   .first_node = (uint32_t)cluster->rank};
    table.distribution = (Distribution){.columns = storage == STORED_BY_KEY      ? BY_KEY
                                                   : storage == STORED_BY_COLUMN ? BY_OTHER_COLUMNS
                                                                                 : BY_NO_COLUMN,
                                        .placement = {&placement_hash, nodes, NULL},
                                        .is_replicated = storage == STORED_REPLICATED};
    table.shard_count = cluster->size == 1 && storage != STORED_REPLICATED ? nodes : 1;
    table.shards = memory_new(table.shard_count, sizeof(Shard));
    return table;
}

uint32_t store_node_of(const Table *table, uint64_t key, uint64_t id) {
    switch (table->storage) {
    case STORED_BY_KEY:
        return placement_node(&table->distribution.placement, key);
    case STORED_ROUND_ROBIN:
        return (uint32_t)((id - 1) % table->nodes);
    case STORED_IN_ORDER:
        return (uint32_t)((id - 1) * table->nodes / table->total_rows);
    default:
        return node_of_id(id, table->nodes);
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
    Row row = new_row->row;
    size_t bytes = format_row_bytes(table->format, row);
    if (table->format.has_tuples) {
        row = tuple_row(memcpy(table_take_tuples(table, bytes), tuple_at(row.ref), bytes));
    }
    uint32_t payload = (uint32_t)(bytes - sizeof(Tuple));
    table->format.most_payload_bytes = (uint32_t)max_u64(table->format.most_payload_bytes, payload);
    rows->payload_bytes += payload * max_u64(new_row->weight, 1);
    shard->partly_null_rows +=
        new_row->is_null && row.key != NULL_KEY ? max_u64(new_row->weight, 1) : 0;
    rows->rows[rows->count++] = row;
}

/* In a message, a row of a table with tuples is followed by its tuple. */
static size_t message_bytes(const Table *table, const NewRow *row) {
    return sizeof *row + (table->format.has_tuples ? tuple_bytes(tuple_at(row->row.ref)) : 0);
}

static Bytes send_to_nodes(const Cluster *cluster, const Table *table, const NewRow *rows,
                           size_t count) {
    bool to_all = table->distribution.is_replicated;
    size_t *sizes = memory_new(2 * (size_t)cluster->size + 1, sizeof *sizes);
    size_t *next = sizes + cluster->size;
    for (size_t i = 0; i < count; i++) {
        sizes[to_all ? 0 : rows[i].node] += message_bytes(table, &rows[i]);
    }
    for (int rank = 0; rank < cluster->size; rank++) {
        next[rank + 1] = next[rank] + sizes[rank];
    }
    char *messages = memory_resize(NULL, next[cluster->size], 1);
    for (size_t i = 0; i < count; i++) {
        size_t *place = &next[to_all ? 0 : rows[i].node];
        size_t bytes = message_bytes(table, &rows[i]);
        memcpy(messages + *place, &rows[i], sizeof *rows);
        if (table->format.has_tuples) {
            memcpy(messages + *place + sizeof *rows, tuple_at(rows[i].row.ref),
                   bytes - sizeof *rows);
        }
        *place += bytes;
    }
    Bytes arrived = to_all ? cluster_gather_all(cluster, messages, sizes[0])
                           : cluster_shuffle(cluster, messages, 1, sizes, NULL);
    free(messages);
    free(sizes);
    return arrived;
}

void store_rows(const Cluster *cluster, Table *table, const NewRow *rows, size_t count) {
    if (cluster->size == 1) {
        for (size_t i = 0; i < count; i++) {
            append(table, &rows[i]);
        }
        return;
    }
    Bytes arrived = send_to_nodes(cluster, table, rows, count);
    for (size_t at = 0; at < arrived.size;) {
        NewRow *row = (NewRow *)((char *)arrived.data + at);
        row->row.ref = table->format.has_tuples ? (uintptr_t)(row + 1) : row->row.ref;
        append(table, row);
        at += message_bytes(table, row);
    }
    free(arrived.data);
}

static int compare_ids(const void *a, const void *b, void *table) {
    uint64_t first = table_row_id(table, *(const Row *)a);
    uint64_t second = table_row_id(table, *(const Row *)b);
    return (first > second) - (first < second);
}

/* Returns how many table rows these stand for. */
static uint64_t put_in_order(Table *table, Rows *rows) {
    bool ordered = true;
    for (size_t i = 1; i < rows->count; i++) {
        ordered &= table_row_id(table, rows->rows[i - 1]) < table_row_id(table, rows->rows[i]);
    }
    if (!ordered && !rows->weights) {
        qsort_r(rows->rows, rows->count, sizeof(Row), compare_ids, table);
    }
    return rows_total(rows);
}

void store_close(const Cluster *cluster, Table *table) {
    table->total_rows = 0;
    for (uint32_t shard = 0; shard < table->shard_count; shard++) {
        table->total_rows += put_in_order(table, &table->shards[shard].keyed);
        table->total_rows += put_in_order(table, &table->shards[shard].nulls);
    }
    if (!table->distribution.is_replicated) {
        cluster_sum(cluster, &table->total_rows, 1);
    }
    uint64_t most = table->format.most_payload_bytes;
    cluster_max(cluster, &most, 1);
    table->format.most_payload_bytes = (uint32_t)most;
}
