#include "mpi/relation/store.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "kernels/base/text.h"

#include <omp.h>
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
    if (table->nodes == 1) {
        return 0;
    }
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

void store_expect(Table *table, uint64_t rows) {
    uint64_t share = table->distribution.is_replicated ? rows : rows / table->nodes;
    for (uint32_t shard = 0; shard < table->shard_count; shard++) {
        Rows *keyed = &table->shards[shard].keyed;
        if (!keyed->rows && share >= 64 * KIB) {
            keyed->rows = memory_grow(NULL, &keyed->capacity, share + share / 32, sizeof(Row));
        }
    }
}

/* What one thread adds to one list of rows. A shard has two lists: its keyed rows and its NULLs. */
typedef struct {
    size_t rows; /* once there is room, the place of the next */
    uint64_t payload_bytes, partly_null_rows;
} ThreadAppend;

/* One thread's share of the new rows. */
typedef struct {
    const NewRow *rows;
    size_t count;
    ThreadAppend *additions;
    size_t tuple_bytes, most_bytes;
    char *tuples;
} NewRowShare;

static size_t list_of(const Table *table, const NewRow *row) {
    return 2 * (size_t)(table->shard_count > 1 ? row->node : 0) + row->is_null;
}

static Rows *list_rows(const Table *table, size_t list) {
    return list % 2 ? &table->shards[list / 2].nulls : &table->shards[list / 2].keyed;
}

static NewRowShare measure_share(const Table *table, const NewRow *rows, size_t count) {
    enum { PADDING = 8 }; /* keeps two threads' counts off one cache line */
    NewRowShare share = {
        rows, count,
        .additions = memory_new(2 * (size_t)table->shard_count + PADDING, sizeof(ThreadAppend))};
    for (const NewRow *row = rows; row < rows + count; row++) {
        ThreadAppend *addition = &share.additions[list_of(table, row)];
        size_t bytes = format_row_bytes(table->format, row->row);
        addition->rows++;
        if (bytes > sizeof(Tuple) || row->is_null) {
            uint64_t weight = max_u64(row->weight, 1);
            addition->payload_bytes += (bytes - sizeof(Tuple)) * weight;
            addition->partly_null_rows += row->is_null && row->row.key != NULL_KEY ? weight : 0;
        }
        share.tuple_bytes += bytes;
        share.most_bytes = max_u64(share.most_bytes, bytes);
    }
    return share;
}

static void make_room(Table *table, NewRowShare *shares, size_t share_count, bool are_weighted) {
    for (size_t list = 0; list < 2 * (size_t)table->shard_count; list++) {
        Rows *rows = list_rows(table, list);
        for (NewRowShare *share = shares; share < shares + share_count; share++) {
            ThreadAppend *addition = &share->additions[list];
            rows->count += addition->rows;
            addition->rows = rows->count - addition->rows;
            rows->payload_bytes += addition->payload_bytes;
            table->shards[list / 2].partly_null_rows += addition->partly_null_rows;
        }
        bool grows = rows->count > rows->capacity;
        if (grows) {
            rows->rows = memory_grow(rows->rows, &rows->capacity, rows->count, sizeof(Row));
        }
        if (are_weighted && rows->count && (grows || !rows->weights)) {
            rows->weights = memory_resize(rows->weights, rows->capacity, sizeof(uint64_t));
        }
    }
    for (NewRowShare *share = shares; table->format.has_tuples && share < shares + share_count;
         share++) {
        share->tuples = table_take_tuples(table, share->tuple_bytes);
        table->format.most_payload_bytes =
            (uint32_t)max_u64(table->format.most_payload_bytes, share->most_bytes - sizeof(Tuple));
    }
}

static void append_share(const Table *table, NewRowShare share) {
    for (const NewRow *new_row = share.rows; new_row < share.rows + share.count; new_row++) {
        size_t list = list_of(table, new_row);
        const Rows *rows = list_rows(table, list);
        size_t place = share.additions[list].rows++;
        Row row = new_row->row;
        if (share.tuples) {
            const Tuple *tuple = tuple_at(row.ref);
            row.ref = (uintptr_t)share.tuples;
            memcpy(share.tuples, tuple, sizeof *tuple);
            share.tuples = bytes_copy(share.tuples + sizeof *tuple, (const char *)tuple->payload,
                                      tuple_bytes(tuple) - sizeof *tuple);
        }
        rows->rows[place] = row;
        if (rows->weights) {
            rows->weights[place] = new_row->weight;
        }
    }
    free(share.additions);
}

static void append(Table *table, const NewRow *rows, size_t count) {
    enum { LEAST_SHARE = 4096 };
    if (count == 0) {
        return;
    }
    size_t share_count = min_u64(divide_up(count, LEAST_SHARE), (uint64_t)omp_get_max_threads());
    NewRowShare *shares = memory_new(share_count, sizeof *shares);
#pragma omp parallel for if (share_count > 1)
    for (size_t i = 0; i < share_count; i++) {
        size_t first = share_start(count, i, share_count);
        shares[i] =
            measure_share(table, rows + first, share_start(count, i + 1, share_count) - first);
    }
    make_room(table, shares, share_count, rows[0].weight > 0);
#pragma omp parallel for if (share_count > 1)
    for (size_t i = 0; i < share_count; i++) {
        append_share(table, shares[i]);
    }
    free(shares);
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

static void append_messages(Table *table, Bytes arrived) {
    if (!table->format.has_tuples) {
        append(table, arrived.data, arrived.size / sizeof(NewRow));
        return;
    }
    NewRow *rows = memory_resize(NULL, arrived.size / (sizeof *rows + sizeof(Tuple)), sizeof *rows);
    size_t count = 0;
    for (size_t at = 0; at < arrived.size; at += message_bytes(table, &rows[count++])) {
        const NewRow *row = (const NewRow *)((const char *)arrived.data + at);
        rows[count] = *row;
        rows[count].row.ref = (uintptr_t)(row + 1);
    }
    append(table, rows, count);
    free(rows);
}

void store_rows(const Cluster *cluster, Table *table, const NewRow *rows, size_t count) {
    if (cluster->size == 1) {
        append(table, rows, count);
        return;
    }
    /* All ranks' slices may go to one, and MPI counts its bytes in an int. */
    for (uint64_t done = 0, remains = true; remains; cluster_max(cluster, &remains, 1)) {
        size_t end = done;
        for (size_t bytes = 0; end < count && bytes < GIB / (size_t)cluster->size; end++) {
            bytes += message_bytes(table, &rows[end]);
        }
        Bytes arrived = send_to_nodes(cluster, table, count ? rows + done : NULL, end - done);
        append_messages(table, arrived);
        free(arrived.data);
        done = end;
        remains = done < count;
    }
}

/* Rows that lie in order of id. */
typedef struct {
    size_t at, end;
    uint64_t id; /* of the row at `at` */
} SortedRun;

/* Restores a heap that has the least id on top. */
static void sift_down(SortedRun *runs, size_t count, size_t at) {
    for (size_t child = 0; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && runs[child + 1].id < runs[child].id;
        if (runs[at].id < runs[child].id) {
            return;
        }
        SortedRun passed = runs[at];
        runs[at] = runs[child];
        runs[child] = passed;
    }
}

static void merge_runs(const Table *table, Rows *rows, size_t run_count) {
    SortedRun *runs = memory_new(run_count, sizeof *runs);
    uint64_t last_id = UINT64_MAX;
    for (size_t i = 0, found = 0; i < rows->count; i++) {
        uint64_t id = table_row_id(table, rows->rows[i]);
        if (id < last_id) {
            runs[found++] = (SortedRun){i, i, id};
        }
        runs[found - 1].end++;
        last_id = id;
    }
    for (size_t i = run_count; i-- > 0;) {
        sift_down(runs, run_count, i);
    }
    Rows old = *rows;
    rows->capacity = rows->count;
    rows->rows = memory_resize(NULL, rows->count, sizeof(Row));
    rows->weights = old.weights ? memory_resize(NULL, rows->count, sizeof(uint64_t)) : NULL;
    for (size_t i = 0; i < rows->count; i++) {
        rows->rows[i] = old.rows[runs->at];
        if (old.weights) {
            rows->weights[i] = old.weights[runs->at];
        }
        runs->id = ++runs->at < runs->end ? table_row_id(table, old.rows[runs->at]) : UINT64_MAX;
        sift_down(runs, run_count, 0);
    }
    free(old.rows);
    free(old.weights);
    free(runs);
}

/* Returns how many table rows these stand for. */
static uint64_t put_in_order(const Table *table, Rows *rows) {
    size_t runs = 1;
#pragma omp parallel for reduction(+ : runs) if (rows->count > 64 * KIB)
    for (size_t i = 1; i < rows->count; i++) {
        runs += table_row_id(table, rows->rows[i]) < table_row_id(table, rows->rows[i - 1]);
    }
    if (runs > 1) {
        merge_runs(table, rows, runs);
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
