#include "datasets/generate/generate.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/relation/store.h"

#include <stdlib.h>

/* The first id of a node's share under STORED_IN_ORDER, less one. */
static uint64_t ordered_start(const Table *table, uint64_t node) {
    return divide_up(node * table->total_rows, table->nodes);
}

/* The id of a node's row number `index`. It passes total_rows after the node's last. */
static uint64_t id_on_node(const Table *table, uint32_t node, uint64_t index) {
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

static size_t rows_on_node(const Table *table, uint32_t node) {
    if (table->storage == STORED_REPLICATED) {
        return table->total_rows;
    }
    if (table->storage == STORED_IN_ORDER) {
        return ordered_start(table, node + (uint64_t)1) - ordered_start(table, node);
    }
    size_t whole_runs = table->total_rows / table->nodes;
    return whole_runs + (id_on_node(table, node, whole_runs) <= table->total_rows);
}

/* NULL-key rows were generated with their id as the key, and NO_ROW as the id. */
static void set_nulls_apart(Shard *shard) {
    Rows *keyed = &shard->keyed;
    Row *nulls = memory_new(keyed->count + 1, sizeof(Row));
    size_t kept = 0;
    for (size_t i = 0; i < keyed->count; i++) {
        Row row = keyed->rows[i];
        nulls[i - kept] = (Row){row.key, row.key};
        keyed->rows[kept] = row;
        kept += row.id != NO_ROW;
    }
    size_t null_count = keyed->count - kept;
    shard->nulls =
        (Rows){memory_resize(nulls, null_count, sizeof(Row)), null_count, null_count, NULL};
    *keyed = (Rows){memory_resize(keyed->rows, kept, sizeof(Row)), kept, kept, NULL};
}

static void generate_shard(const Generator *generator, Side side, const Table *table, uint32_t node,
                           Shard *shard) {
    size_t count = rows_on_node(table, node);
    Row *rows = memory_new(count, sizeof(Row));
    /* The same even shares in which the exchange will read them, so each thread's pages are near.
     */
#pragma omp parallel for schedule(static)
    for (size_t index = 0; index < count; index++) {
        uint64_t id = id_on_node(table, node, index);
        uint64_t key = 0;
        rows[index] = generator_key(generator, side, id, &key) ? (Row){key, id} : (Row){id, NO_ROW};
    }
    shard->keyed = (Rows){rows, count, count, NULL};
    if (generator->workload.has_nulls) {
        set_nulls_apart(shard);
    }
}

/* No node can list its rows when they are stored by key, so each rank generates a slice and sends
 * the rows home. Ranks take consecutive slices, which keeps the rows in order. */
static void generate_and_send(const Cluster *cluster, const Generator *generator, Side side,
                              Table *table) {
    size_t slice_rows = clamp_u64(MIB / (uint64_t)cluster->size, 256, 16 * KIB);
    NewRow *rows = memory_new(slice_rows, sizeof *rows);
    uint64_t total = table->total_rows;
    for (uint64_t done = 0; done < total; done += slice_rows * (uint64_t)cluster->size) {
        uint64_t first = min_u64(done + slice_rows * (uint64_t)cluster->rank, total);
        size_t count = min_u64(slice_rows, total - first);
#pragma omp parallel for
        for (size_t i = 0; i < count; i++) {
            rows[i].row.id = first + i + 1;
            rows[i].is_null = !generator_key(generator, side, rows[i].row.id, &rows[i].row.key);
            rows[i].node = store_node_of(table, rows[i].row, rows[i].is_null);
        }
        store_rows(cluster, table, rows, count);
    }
    free(rows);
}

Table generate_table(const Cluster *cluster, const Generator *generator, Side side, Storage storage,
                     uint32_t nodes) {
    Table table = store_open(cluster, storage, nodes);
    table.total_rows = generator->workload.rows[side];
    if (storage == STORED_BY_KEY) {
        generate_and_send(cluster, generator, side, &table);
        return table;
    }
    for (uint32_t shard = 0; shard < table.shard_count; shard++) {
        generate_shard(generator, side, &table, table.first_node + shard, &table.shards[shard]);
    }
    return table;
}
