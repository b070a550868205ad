/* Makes modelled tables from loaded ones, in which each line of a histogram file is one row with a
 * weight.
 *
 * A histogram may list only its table's most frequent keys. The unlisted rows then get keys by the
 * containment assumption: evenly those that only the other table lists, and if both have unlisted
 * rows, as many shared keys as the smaller table has rows left. No such key is more frequent than
 * the rarest listed one. Any rows that remain have unique keys without a partner. */
#include "mpi/predict/modelled/join_histogram.h"

#include "kernels/base/key_index.h"
#include "kernels/base/numbers.h"
#include "mpi/predict/modelled/modelled_table.h"
#include "mpi/relation/store.h"

#include <math.h>
#include <stdlib.h>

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

/* What is known of a table's unlisted rows. */
typedef struct {
    uint64_t rows, most_per_key;
    LIST(uint64_t) keys; /* that only the other table lists */
} Unlisted;

static Unlisted unlisted_of(const Table tables[SIDES], Side side, uint64_t rows) {
    const ModelledTable *own = modelled_table_of(&tables[side]);
    const ModelledTable *other = modelled_table_of(&tables[other_side(side)]);
    Unlisted unlisted = {rows, .most_per_key = rows};
    KeyIndex seen = {0};
    for (size_t i = 0; rows && i < own->count; i++) {
        key_index_add(&seen, own->items[i].key);
        unlisted.most_per_key = min_u64(unlisted.most_per_key, max_u64(own->items[i].rows, 1));
    }
    for (size_t i = 0; rows && i < other->count; i++) {
        size_t known = seen.count;
        if (key_index_add(&seen, other->items[i].key) == known) {
            LIST_ADD(&unlisted.keys, other->items[i].key);
        }
    }
    key_index_free(&seen);
    return unlisted;
}

/* Adds the rows of the keys that the other table lists, and returns the rows that remain. */
static uint64_t add_unlisted(Table *table, const Unlisted *unlisted, uint64_t shared_keys) {
    double keys = fmax((double)(unlisted->keys.count + shared_keys), 1);
    double per_key = fmin((double)unlisted->rows / keys, (double)unlisted->most_per_key);
    uint64_t remaining = unlisted->rows;
    Rounding rounding = {0};
    for (size_t i = 0; i < unlisted->keys.count; i++) {
        uint64_t rows = min_u64(rounding_next(&rounding, per_key), remaining);
        modelled_table_add(table, (KeyEntry){unlisted->keys.items[i], rows, .home = ANY_NODE});
        remaining -= rows;
    }
    return remaining;
}

static void close_with_unlisted(Table tables[SIDES], const uint64_t rows[SIDES], uint64_t seed) {
    Unlisted unlisted[SIDES];
    KeyClass shared = {.keys = UINT64_MAX};
    for (Side side = LEFT; side < SIDES; side++) {
        unlisted[side] = unlisted_of(tables, side, rows[side]);
        shared.keys =
            min_u64(shared.keys, rows[side] - min_u64(unlisted[side].keys.count, rows[side]));
    }
    KeyClass classes[SIDES + 1] = {0};
    size_t count = 0;
    for (Side side = LEFT; side < SIDES; side++) {
        uint64_t remaining = add_unlisted(&tables[side], &unlisted[side], shared.keys);
        shared.rows[side] = (uint64_t)fmin(
            (double)remaining, (double)shared.keys * (double)unlisted[side].most_per_key);
        if (remaining > shared.rows[side]) {
            KeyClass *unique = &classes[count++];
            unique->keys = unique->rows[side] = remaining - shared.rows[side];
        }
        free(unlisted[side].keys.items);
    }
    classes[count] = shared;
    modelled_tables_close(tables, classes, count + (shared.keys > 0), seed);
}

void weighted_tables_model(Table tables[SIDES], const uint64_t unlisted[SIDES], uint64_t seed) {
    for (Table *table = tables; table < tables + SIDES; table++) {
        Table modelled =
            store_open(&(Cluster){.size = 1}, table->storage,
                       (RowFormat){false, table->format.most_payload_bytes}, table->nodes);
        modelled.distribution = table->distribution;
        modelled.total_rows = table->total_rows + unlisted[table - tables];
        modelled_table_open(&modelled, has_weights(table) && !unlisted[table - tables],
                            (RowSource){0});
        for (uint32_t node = 0; node < table->shard_count; node++) {
            add_shard(table, node, false, &modelled);
            add_shard(table, node, true, &modelled);
        }
        table_free(table);
        *table = modelled;
    }
    close_with_unlisted(tables, unlisted, seed);
}
