/* Makes modelled tables from loaded ones, in which each line of a histogram file is one row with a
 * weight. */
#include "mpi/predict/modelled/join_histogram.h"

#include "mpi/predict/modelled/modelled_table.h"
#include "mpi/relation/store.h"

static bool has_weights(const Table *table) {
    bool has = false;
    for (const Shard *shard = table->shards; shard < table->shards + table->shard_count; shard++) {
        has |= shard->keyed.weights || shard->nulls.weights;
    }
    return has;
}

/* An unweighted row keeps its node, and so does a histogram line that was placed by its values. */
static void add_shard(const Table *table, uint32_t node, bool are_null, Table *modelled) {
    const Rows *rows = are_null ? &table->shards[node].nulls : &table->shards[node].keyed;
    bool is_placed =
        !rows->weights || table->storage == STORED_BY_COLUMN || table->storage == STORED_BY_KEY;
    for (size_t i = 0; i < rows->count; i++) {
        KeyEntry entry = {rows->rows[i].key, rows_weight(rows, i), is_placed ? node : ANY_NODE,
                          .row_bytes = (uint32_t)format_row_bytes(table->format, rows->rows[i])};
        uint64_t first = table_row_id(table, rows->rows[i]) - 1;
        if (are_null) {
            modelled_table_add_nulls(modelled, entry);
        } else {
            modelled_table_add_within(modelled, entry, first, first + entry.rows);
        }
    }
}

void weighted_tables_model(Table tables[SIDES], uint64_t seed) {
    for (Table *table = tables; table < tables + SIDES; table++) {
        Table modelled =
            store_open(&(Cluster){.size = 1}, table->storage,
                       (RowFormat){false, table->format.most_payload_bytes}, table->nodes);
        modelled.distribution = table->distribution;
        modelled.total_rows = table->total_rows;
        modelled_table_open(&modelled, has_weights(table), (RowSource){0});
        for (uint32_t node = 0; node < table->shard_count; node++) {
            add_shard(table, node, false, &modelled);
            add_shard(table, node, true, &modelled);
        }
        table_free(table);
        *table = modelled;
    }
    modelled_tables_close(tables, NULL, 0, seed);
}
