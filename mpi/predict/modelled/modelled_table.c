#include "mpi/predict/modelled/modelled_table.h"

#include "kernels/base/key_index.h"
#include "kernels/base/list.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "kernels/rows/word.h"
#include "mpi/predict/modelled/storage.h"
#include "mpi/relation/store.h"

#include <stdlib.h>

static void free_model(TableModel *interface) {
    ModelledTable *model = (ModelledTable *)interface;
    free(model->source.context);
    free(model->items);
    free(model->partly_null.items);
    free(model->ends);
    free(model->guide);
    free(model->classes);
    free(model->key_shares);
    free(model->starts);
    free(model->room);
    free(model);
}

void modelled_table_open(Table *table, bool is_ordered, RowSource source) {
    ModelledTable *model = memory_new(1, sizeof *model);
    *model = (ModelledTable){.interface = {modelled_sampling_key_at, modelled_sampling_count,
                                           modelled_recount, free_model},
                             .source = source,
                             .is_ordered = is_ordered};
    table->model = &model->interface;
}

/* Fills in the entry's defaults, and returns the shard that stores it. */
static Shard *complete_entry(Table *table, KeyEntry *entry) {
    entry->row_bytes = entry->row_bytes ? entry->row_bytes : (uint32_t)format_widest(table->format);
    if (table->distribution.is_replicated) {
        entry->home = ANY_NODE;
    } else if (entry->home == ANY_NODE && table->storage == STORED_BY_KEY) {
        entry->home = placement_node(&table->distribution.placement, entry->key);
    }
    return entry->home == ANY_NODE ? &((ModelledTable *)table->model)->unplaced
                                   : &table->shards[entry->home];
}

void modelled_table_add(Table *table, KeyEntry entry) {
    ModelledTable *model = (ModelledTable *)table->model;
    Shard *shard = complete_entry(table, &entry);
    rows_add_alike(&shard->keyed, entry.rows, entry.row_bytes);
    model->are_out_of_place |= entry.home == ANY_NODE ||
                               (model->count && entry.home < model->items[model->count - 1].home);
    LIST_ADD(model, entry);
}

void modelled_table_add_nulls(Table *table, KeyEntry entry) {
    Shard *shard = complete_entry(table, &entry);
    rows_add_alike(&shard->nulls, entry.rows, entry.row_bytes);
    if (entry.key != NULL_KEY) {
        shard->partly_null_rows += entry.rows;
        LIST_ADD(&((ModelledTable *)table->model)->partly_null, entry);
    }
}

void modelled_table_add_within(Table *table, KeyEntry entry, uint64_t first, uint64_t last) {
    if (table->storage != STORED_IN_ORDER || first == last) {
        modelled_table_add(table, entry);
        return;
    }
    for (uint64_t left = entry.rows; first < last; left -= entry.rows) {
        entry.home = store_node_of(table, entry.key, first + 1);
        uint64_t end = min_u64(table_id_at(table, entry.home + 1, 0) - 1, last);
        entry.rows = (uint64_t)((Wide)left * (end - first) / (last - first));
        modelled_table_add(table, entry);
        first = end;
    }
}

static void count_partners(ModelledTable *fewer, ModelledTable *more) {
    KeyIndex index = {0};
    key_index_reserve(&index, fewer->count);
    uint64_t(*rows)[SIDES] = memory_new(fewer->count, sizeof *rows);
    for (KeyEntry *entry = fewer->items; entry < fewer->items + fewer->count; entry++) {
        entry->partners = key_index_add(&index, entry->key);
        rows[entry->partners][fewer->side] += entry->rows;
    }
    for (KeyEntry *entry = more->items; entry < more->items + more->count; entry++) {
        size_t number = key_index_find(&index, entry->key);
        if (number != KEY_ABSENT) {
            rows[number][more->side] += entry->rows;
            entry->partners = rows[number][fewer->side];
        }
    }
    for (KeyEntry *entry = fewer->items; entry < fewer->items + fewer->count; entry++) {
        entry->partners = rows[entry->partners][more->side];
    }
    free(rows);
    key_index_free(&index);
}

void modelled_tables_close(Table tables[SIDES], const KeyClass *classes, size_t class_count,
                           uint64_t seed) {
    Rng rng = rng_open(seed, RNG_FOR_STORAGE);
    ModelledTable *model[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        Table *table = &tables[side];
        model[side] = (ModelledTable *)table->model;
        model[side]->side = side;
        model[side]->seed = seed;
        modelled_storage_fill(table, classes, class_count, &rng);
    }
    Side fewer = model[LEFT]->count < model[RIGHT]->count ? LEFT : RIGHT;
    count_partners(model[fewer], model[other_side(fewer)]);
    modelled_sampling_prepare(&tables[LEFT]);
    modelled_sampling_prepare(&tables[RIGHT]);
}

double modelled_table_pairs(const ModelledTable *model) {
    double pairs = 0;
    for (const KeyEntry *entry = model->items; entry < model->items + model->count; entry++) {
        pairs += (double)entry->rows * (double)entry->partners;
    }
    for (size_t i = 0; i < model->class_count; i++) {
        const KeyClass *class = &model->classes[i];
        pairs += (double)class->rows[LEFT] * (double)class->rows[RIGHT] / (double)class->keys;
    }
    return pairs;
}
