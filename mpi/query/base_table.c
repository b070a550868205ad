#include "mpi/query/base_table.h"

#include "kernels/base/heartbeat.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "kernels/rows/vectors.h"
#include "mpi/query/modelled/key_distribution.h"

#include <stdlib.h>

static bool wants_replicas(const Operator *op) {
    return op->kind == OPERATOR_SCAN && op->scan.storage == STORED_REPLICATED;
}

/* Only then may a table be replicated. Anywhere else, every node would emit the same rows. */
static bool joins_a_spread_input(const Query *query, size_t scan) {
    for (size_t number = scan + 1; number < query->operator_count; number++) {
        const Operator *join = &query->operators[number];
        if (join->kind == OPERATOR_JOIN &&
            (join->inputs[RIGHT] == scan ||
             (join->inputs[LEFT] == scan &&
              !wants_replicas(&query->operators[join->inputs[RIGHT]])))) {
            return true;
        }
    }
    return false;
}

BaseTable base_table_open(const Cluster *cluster, const Query *query, size_t scan, uint32_t nodes) {
    BaseTable table = {query->operators[scan].scan, nodes, .first_node = (uint32_t)cluster->rank,
                       .number = scan};
    if (table.scan.storage == STORED_REPLICATED && !joins_a_spread_input(query, scan)) {
        table.scan.storage = STORED_BY_ID;
    }
    table.shard_count = cluster->size == 1 && table.scan.storage != STORED_REPLICATED ? nodes : 1;
    table.shards = memory_new(table.shard_count, sizeof(BaseShard));
    for (uint32_t shard = 0; shard < table.shard_count; shard++) {
        table.shards[shard].columns = memory_new(table.scan.columns.count, sizeof(Word *));
    }
    return table;
}

void base_table_free(BaseTable *table) {
    for (uint32_t shard = 0; shard < table->shard_count; shard++) {
        for (size_t column = 0; column < table->scan.columns.count; column++) {
            free(table->shards[shard].columns[column]);
        }
        free(table->shards[shard].columns);
    }
    for (size_t column = 0; table->distribution && column < table->scan.columns.count; column++) {
        frequencies_free(&table->distribution->columns[column].frequencies);
    }
    free(table->distribution ? table->distribution->context : NULL);
    free(table->distribution);
    free(table->shards);
    *table = (BaseTable){0};
}

static void reserve(const BaseTable *table, BaseShard *shard, size_t capacity) {
    shard->capacity = capacity;
    for (size_t column = 0; column < table->scan.columns.count; column++) {
        shard->columns[column] = memory_resize(shard->columns[column], capacity, sizeof(Word));
    }
}

static void put_row(const BaseTable *table, BaseShard *shard, size_t place, const Word *words) {
    for (size_t column = 0; column < table->scan.columns.count; column++) {
        shard->columns[column][place] = words[column];
    }
}

/* Ignores a row that belongs to another rank. */
static void append(BaseTable *table, uint32_t node, const Word *words) {
    uint32_t index = table->scan.storage == STORED_REPLICATED ? 0 : node - table->first_node;
    if (index >= table->shard_count) {
        return;
    }
    BaseShard *shard = &table->shards[index];
    if (shard->rows == shard->capacity) {
        reserve(table, shard, shard->capacity + shard->capacity / 2 + 8);
    }
    put_row(table, shard, shard->rows++, words);
}

static uint32_t node_of_row(const BaseTable *table, uint64_t number, const Word *words) {
    const Scan *scan = &table->scan;
    if (scan->storage != STORED_BY_COLUMN) {
        return scan->storage == STORED_ROUND_ROBIN ? (uint32_t)(number % table->nodes)
                                                   : node_of_id(number + 1, table->nodes);
    }
    Word parts[MAX_QUERY_COLUMNS];
    uint64_t key = 0;
    for (size_t part = 0; part < scan->stored_by.count; part++) {
        parts[part] = words[columns_find(&scan->columns, scan->stored_by.items[part])];
        key = part ? key_fold(key, parts[part], 0) : (uint64_t)parts[part];
    }
    const ColumnHash *hash = table->hashes ? table->hashes[table->number] : NULL;
    return hash ? hash->node(hash, parts, table->nodes) : node_of_key(key, table->nodes);
}

void base_table_add(const Cluster *cluster, BaseTable *table, const Word *const *columns,
                    const Word *given, size_t count) {
    /* In transit a row ends with its node, so even one without columns has a size. */
    size_t width = table->scan.columns.count + 1;
    size_t row_bytes = width * sizeof(Word);
    uint64_t first = cluster_take_range(cluster, count, &table->total_rows);
    Bytes rows = {memory_resize(NULL, count, row_bytes), count * row_bytes};
    uint32_t *nodes = memory_resize(NULL, count, sizeof *nodes);
    for (size_t i = 0; i < count; i++) {
        Word *row = (Word *)rows.data + i * width;
        for (size_t column = 0; column + 1 < width; column++) {
            row[column] = columns[column][i];
        }
        row[width - 1] = nodes[i] = given && given[i] != NULL_WORD
                                        ? (uint32_t)given[i]
                                        : node_of_row(table, first + i, row);
    }
    if (cluster->size > 1) {
        Bytes own = rows;
        rows = table->scan.storage == STORED_REPLICATED
                   ? cluster_gather_all(cluster, own.data, own.size)
                   : cluster_send_to_ranks(cluster, own.data, row_bytes, count, nodes);
        free(own.data);
    }
    for (size_t i = 0; i < rows.size / row_bytes; i++) {
        const Word *row = (const Word *)rows.data + i * width;
        append(table, (uint32_t)row[width - 1], row);
    }
    free(rows.data);
    free(nodes);
}

/* Each run of `nodes` rows gives every node one row. Returns the number of this node's. */
static uint64_t row_of_run(const BaseTable *table, uint32_t node, uint64_t run) {
    uint32_t nodes = table->nodes;
    if (table->scan.storage == STORED_REPLICATED) {
        return run;
    }
    uint32_t start = table->scan.storage == STORED_BY_ID ? node_of_run_start(run, nodes) : 0;
    return run * nodes + (node >= start ? node - start : node + nodes - start);
}

static void make_shard(BaseTable *table, uint32_t index, RowMaker *make, const void *context) {
    BaseShard *shard = &table->shards[index];
    uint32_t node = table->first_node + index;
    uint64_t runs =
        table->total_rows / (table->scan.storage == STORED_REPLICATED ? 1 : table->nodes);
    shard->rows = runs + (row_of_run(table, node, runs) < table->total_rows);
    reserve(table, shard, shard->rows);
#pragma omp parallel for
    for (size_t run = 0; run < shard->rows; run++) {
        Word words[MAX_QUERY_COLUMNS];
        make(context, row_of_run(table, node, run), words);
        put_row(table, shard, run, words);
        heartbeat();
    }
}

void base_table_make(BaseTable *table, uint64_t rows, RowMaker *make, const void *context) {
    table->total_rows = rows;
    if (table->scan.storage != STORED_BY_COLUMN) {
        for (uint32_t index = 0; index < table->shard_count; index++) {
            make_shard(table, index, make, context);
        }
        return;
    }
    for (uint64_t number = 0; number < rows; number++) {
        Word words[MAX_QUERY_COLUMNS];
        make(context, number, words);
        append(table, node_of_row(table, number, words), words);
        heartbeat();
    }
}
