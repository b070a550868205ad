#include "mpi/predict/modelled/storage.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <stdlib.h>

void modelled_scatter_rows(Rng *rng, uint64_t rows, uint64_t even_rows, uint64_t *room,
                           uint32_t nodes, uint64_t *parts) {
    uint64_t each = even_rows / max_u64(nodes, 1);
    for (uint32_t node = 0; room && node < nodes; node++) {
        each = min_u64(each, room[node]);
    }
    for (uint32_t node = 0; room && node < nodes; node++) {
        room[node] -= each;
    }
    (room ? rng_hypergeometric : rng_multinomial)(rng, rows - each * nodes, (BinSizes){room, nodes},
                                                  parts);
    for (uint32_t node = 0; node < nodes; node++) {
        if (room) {
            room[node] -= parts[node];
        }
        parts[node] += each;
    }
}

/* A database's function may favour some nodes, as a plain modulo does with keys that have a stride.
 * Many listed keys show that, if they fall less evenly than chance would have it. */
static void find_key_shares(const Table *table, uint64_t *shares) {
    const ModelledTable *listed = modelled_table_of(table);
    const Placement *placement = &table->distribution.placement;
    bool may_favour = placement->function != &placement_hash && listed->class_count > 0 &&
                      listed->count >= KEYS_WORTH_LISTING;
    for (size_t i = 0; may_favour && i < listed->count; i++) {
        shares[placement_node(placement, listed->items[i].key)]++;
    }
    double mean = (double)listed->count / table->nodes;
    double squares = 0;
    for (uint32_t node = 0; may_favour && node < table->nodes; node++) {
        squares += ((double)shares[node] - mean) * ((double)shares[node] - mean) / mean;
    }
    for (uint32_t node = 0; squares < 2.0 * table->nodes + 30 && node < table->nodes; node++) {
        shares[node] = BUCKETS_PER_NODE;
    }
}

static void add_classes(Table *table, const KeyClass *classes, size_t count) {
    ModelledTable *model = (ModelledTable *)table->model;
    model->classes = memory_new(count, sizeof *classes);
    model->class_count = count;
    model->key_shares = memory_new(table->nodes, sizeof(uint64_t));
    find_key_shares(table, model->key_shares);
    KeyClassParts parts = key_class_parts_new(table->nodes);
    for (size_t number = 0; number < count; number++) {
        model->classes[number] = classes[number];
        if (table->storage != STORED_BY_KEY) {
            rows_add_alike(&model->unplaced.keyed, classes[number].rows[model->side],
                           format_widest(table->format));
            continue;
        }
        key_class_hash(classes, number, model->seed, (BinSizes){model->key_shares, table->nodes},
                       &parts);
        for (uint32_t node = 0; node < table->nodes; node++) {
            rows_add_alike(&table->shards[node].keyed, parts.rows[model->side][node],
                           format_widest(table->format));
            model->room[node] += parts.rows[model->side][node];
        }
    }
    key_class_parts_free(&parts);
}

/* Moves `count` of the rows, with their part of the payload. */
static void move_rows(Rows *from, uint64_t count, Rows *to, Rng *rng) {
    uint64_t payload = rng_scale(rng, from->payload_bytes, count, from->count);
    from->count -= count;
    from->payload_bytes -= payload;
    to->count += count;
    to->payload_bytes += payload;
}

/* For a replicated table, these are the rows that each node owns. */
static void find_shard_sizes(const Table *table, uint64_t *sizes) {
    const double *proportions = modelled_table_of(table)->sizes;
    Table unreplicated = *table;
    unreplicated.storage = table->distribution.is_replicated ? STORED_BY_ID : table->storage;
    double whole = 0;
    for (uint32_t node = 0; proportions && node < table->nodes; node++) {
        whole += proportions[node];
    }
    Rounding rounding = {0};
    for (uint32_t node = 0; node < table->nodes; node++) {
        sizes[node] =
            proportions && whole > 0
                ? rounding_next(&rounding, proportions[node] / whole * (double)table->total_rows)
                : table_rows_on(&unreplicated, node);
    }
}

/* A generator's NULL rows lie among all the others, so each shard gets its share of them, as far as
 * it has room. Returns how many are placed. */
static uint64_t mix_in_nulls(const Table *table, Rng *rng, uint64_t *room, uint64_t *nulls) {
    uint64_t *sizes = memory_new(table->nodes, sizeof *sizes);
    find_shard_sizes(table, sizes);
    rng_hypergeometric(rng, modelled_table_of(table)->unplaced.nulls.count,
                       (BinSizes){sizes, table->nodes}, nulls);
    free(sizes);
    uint64_t placed = 0;
    for (uint32_t node = 0; node < table->nodes; node++) {
        nulls[node] = min_u64(nulls[node], room[node]);
        room[node] -= nulls[node];
        placed += nulls[node];
    }
    return placed;
}

/* Unplaced rows fill the shards up to their sizes. */
static void store_unplaced_rows(Table *table, Rng *rng) {
    ModelledTable *model = (ModelledTable *)table->model;
    Shard *unplaced = &model->unplaced;
    uint32_t nodes = table->nodes;
    uint64_t *room = memory_new(4 * (size_t)nodes, sizeof *room);
    uint64_t *nulls = room + nodes;
    uint64_t *keyed = nulls + nodes;
    uint64_t *mixed = keyed + nodes;
    find_shard_sizes(table, room);
    for (uint32_t node = 0; node < nodes; node++) {
        const Shard *shard = &table->shards[node % table->shard_count];
        room[node] -= min_u64(room[node], shard->keyed.count + shard->nulls.count);
    }
    uint64_t other_nulls = unplaced->nulls.count;
    if (model->source.key && other_nulls) {
        other_nulls -= mix_in_nulls(table, rng, room, mixed);
    }
    modelled_scatter_rows(rng, other_nulls, model->is_ordered ? other_nulls : 0, room, nodes,
                          nulls);
    modelled_scatter_rows(rng, unplaced->keyed.count, 0, room, nodes, keyed);
    for (uint32_t node = 0; node < nodes; node++) {
        Shard *shard = &table->shards[node % table->shard_count];
        nulls[node] += mixed[node];
        uint64_t partly =
            rng_scale(rng, unplaced->partly_null_rows, nulls[node], unplaced->nulls.count);
        unplaced->partly_null_rows -= partly;
        shard->partly_null_rows += partly;
        move_rows(&unplaced->nulls, nulls[node], &shard->nulls, rng);
        move_rows(&unplaced->keyed, keyed[node], &shard->keyed, rng);
        model->room[node] += keyed[node];
    }
    free(room);
}

void modelled_storage_fill(Table *table, const KeyClass *classes, size_t class_count, Rng *rng) {
    ModelledTable *model = (ModelledTable *)table->model;
    model->room = memory_new(table->nodes, sizeof(uint64_t));
    add_classes(table, classes, class_count);
    table->total_rows = model->unplaced.keyed.count + model->unplaced.nulls.count;
    for (const Shard *shard = table->shards; shard < table->shards + table->shard_count; shard++) {
        table->total_rows += shard->keyed.count + shard->nulls.count;
    }
    store_unplaced_rows(table, rng);
}
