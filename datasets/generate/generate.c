#include "datasets/generate/generate.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/relation/store.h"

#include <stdlib.h>

/* Writes the row's tuple at `place`, if the table has tuples. */
static NewRow make_row(const Generator *generator, Side side, const Table *table, uint64_t id,
                       char *place) {
    NewRow made = {.row.ref = id};
    made.is_null = !generator_key(generator, side, id, &made.row.key);
    made.row.key = made.is_null ? NULL_KEY : made.row.key;
    if (table->format.has_tuples) {
        Tuple *tuple = (Tuple *)place;
        *tuple = (Tuple){made.row.key, tuple_header(id, table->format.most_payload_bytes)};
        generator_payload(generator, side, id, tuple->payload);
        made.row = tuple_row(tuple);
    }
    return made;
}

/* No id and no address has this bit, so for a moment it can mark the rows with a NULL key. */
static const uint64_t IS_NULL = (uint64_t)1 << 63;

static void set_nulls_apart(Shard *shard) {
    Rows *keyed = &shard->keyed;
    Row *nulls = memory_new(keyed->count + 1, sizeof(Row));
    size_t kept = 0;
    for (size_t i = 0; i < keyed->count; i++) {
        Row row = keyed->rows[i];
        nulls[i - kept] = (Row){row.key, row.ref & ~IS_NULL};
        keyed->rows[kept] = row;
        kept += !(row.ref & IS_NULL);
    }
    size_t null_count = keyed->count - kept;
    shard->nulls =
        (Rows){memory_resize(nulls, null_count, sizeof(Row)), null_count, .capacity = null_count};
    *keyed = (Rows){memory_resize(keyed->rows, kept, sizeof(Row)), kept, .capacity = kept};
}

static size_t tuple_stride(const Table *table) {
    return table->format.has_tuples ? format_widest(table->format) : 0;
}

static void generate_shard(const Generator *generator, Side side, Table *table, uint32_t node,
                           Shard *shard) {
    size_t count = table_rows_on(table, node);
    size_t stride = tuple_stride(table);
    Row *rows = memory_aligned(count * sizeof(Row));
    char *tuples = table_take_tuples(table, count * stride);
    /* The same even shares in which the exchange will read them, so each thread's pages are near.
     */
#pragma omp parallel for schedule(static)
    for (size_t index = 0; index < count; index++) {
        NewRow made = make_row(generator, side, table, table_id_at(table, node, index),
                               tuples + index * stride);
        rows[index] = (Row){made.row.key, made.row.ref | (made.is_null ? IS_NULL : 0)};
    }
    shard->keyed = (Rows){rows, count, .capacity = count, .are_packed = stride > 0};
    if (generator->workload.has_nulls) {
        set_nulls_apart(shard);
    }
    shard->keyed.payload_bytes = shard->keyed.count * table->format.most_payload_bytes;
    shard->nulls.payload_bytes = shard->nulls.count * table->format.most_payload_bytes;
}

/* No node can list its rows when they are stored by key, so each rank generates a slice and sends
 * the rows home. Ranks take consecutive slices, which keeps the rows in order. */
static void generate_and_send(const Cluster *cluster, const Generator *generator, Side side,
                              Table *table) {
    size_t stride = tuple_stride(table);
    size_t slice_rows =
        clamp_u64(16 * MIB / (stride + sizeof(Row)) / (uint64_t)cluster->size, 4, 16 * KIB);
    NewRow *rows = memory_new(slice_rows, sizeof *rows);
    char *tuples = memory_new(slice_rows, stride);
    uint64_t total = table->total_rows;
    for (uint64_t done = 0; done < total; done += slice_rows * (uint64_t)cluster->size) {
        uint64_t first = min_u64(done + slice_rows * (uint64_t)cluster->rank, total);
        size_t count = min_u64(slice_rows, total - first);
#pragma omp parallel for
        for (size_t i = 0; i < count; i++) {
            rows[i] = make_row(generator, side, table, first + i + 1, tuples + i * stride);
            rows[i].node = store_node_of(table, rows[i].row.key, first + i + 1);
        }
        store_rows(cluster, table, rows, count);
    }
    free(tuples);
    free(rows);
}

Table generate_table(const Cluster *cluster, const Generator *generator, Side side, Storage storage,
                     Placement placement, bool sizes_only) {
    uint32_t payload_bytes = generator->workload.payload_bytes[side];
    Table table =
        store_open(cluster, storage, (RowFormat){payload_bytes && !sizes_only, payload_bytes},
                   placement.nodes);
    table.distribution.placement = placement;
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
