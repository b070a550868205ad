/* Lets the real sampler read a modelled table. */
#include "mpi/predict/modelled/storage.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "kernels/rows/word.h"

#include <stdlib.h>

static bool share_a_factor(uint64_t a, uint64_t b) {
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a > 1;
}

static uint64_t rows_in_entries(const ModelledTable *model) {
    return model->count ? model->ends[model->count - 1] : 0;
}

/* A sample makes millions of searches, and the guide table cuts each to a step or two. */
static void index_rows(ModelledTable *model) {
    model->ends = memory_resize(NULL, model->count, sizeof(uint64_t));
    for (size_t i = 0; i < model->count; i++) {
        model->ends[i] = (i ? model->ends[i - 1] : 0) + model->items[i].rows;
    }
    size_t slot_count = model->count / 4 + 2;
    model->guide = memory_new(slot_count, sizeof *model->guide);
    model->guide_step = rows_in_entries(model) / (slot_count - 1) + 1;
    for (size_t slot = 0, entry = 0; slot < slot_count; slot++) {
        while (entry < model->count && model->ends[entry] <= slot * model->guide_step) {
            entry++;
        }
        model->guide[slot] = entry;
    }
}

static const KeyEntry *entry_of_row(const ModelledTable *model, uint64_t row) {
    const size_t *guide = &model->guide[row / model->guide_step];
    size_t low = guide[0];
    for (size_t high = guide[1]; low < high;) {
        size_t middle = (low + high) / 2;
        low = model->ends[middle] <= row ? middle + 1 : low;
        high = model->ends[middle] <= row ? high : middle;
    }
    return &model->items[low];
}

void modelled_sampling_prepare(Table *table) {
    ModelledTable *model = (ModelledTable *)table->model;
    index_rows(model);
    model->starts = memory_new(table->shard_count, sizeof(uint64_t));
    for (uint32_t shard = 0; shard < table->shard_count; shard++) {
        model->starts[shard] = model->keyed_rows;
        model->keyed_rows += table->shards[shard].keyed.count;
    }
    model->shuffle_step = 1 + (uint64_t)((double)model->keyed_rows * 0.6180339887498949);
    while (share_a_factor(model->shuffle_step, model->keyed_rows)) {
        model->shuffle_step++;
    }
}

/* The key of keyed row number `row`, counting the entries' rows first and then the classes'. */
static uint64_t key_of_row(const ModelledTable *model, uint64_t row) {
    if (row < rows_in_entries(model)) {
        return entry_of_row(model, row)->key;
    }
    row -= rows_in_entries(model);
    const KeyClass *class = model->classes;
    for (; row >= class->rows[model->side]; class ++) {
        row -= class->rows[model->side];
    }
    uint64_t index = class->at_random[model->side] ? hash_seeded(model->side, row) : row;
    return key_class_key((size_t)(class - model->classes), index % class->keys);
}

/* A shard whose rows are not known is given a slice of a permutation of the table. No row is
 * then sampled twice, and a key's hits vary as they do in a real sample. */
uint64_t modelled_sampling_key_at(const Table *table, uint32_t shard, uint64_t place) {
    const ModelledTable *model = modelled_table_of(table);
    uint64_t row = model->starts[shard] + place;
    uint64_t shuffled = (uint64_t)((Wide)row * model->shuffle_step % model->keyed_rows);
    bool knows_ids = table->storage != STORED_BY_KEY;
    if (model->source.key) {
        uint64_t index = (uint64_t)((Wide)place * table_rows_on(table, shard) /
                                    table->shards[shard].keyed.count);
        uint64_t id = knows_ids
                          ? table_id_at(table, shard, index)
                          : 1 + (uint64_t)((Wide)shuffled * table->total_rows / model->keyed_rows);
        uint64_t key = 0;
        model->source.key(model->source.context, model->side, id, &key);
        return key;
    }
    if (!model->are_out_of_place && model->class_count == 0) {
        return key_of_row(model, row);
    }
    return key_of_row(model, model->is_ordered && knows_ids
                                 ? (table_id_at(table, shard, place) - 1) % model->keyed_rows
                                 : shuffled);
}

/* A key without an entry was sampled from a class. The class is chosen with the probabilities
 * that the other table's sample has. */
static uint64_t guess_rows(const ModelledTable *model, uint64_t key) {
    Side other = other_side(model->side);
    Rng rng = rng_open(key, RNG_FOR_COUNTS);
    const KeyClass *picked = NULL;
    uint64_t rows = 0;
    for (const KeyClass *class = model->classes; class < model->classes + model->class_count;
         class ++) {
        rows += class->rows[other];
        picked = rng_scale(&rng, 1, class->rows[other], rows) ? class : picked;
    }
    if (!picked) {
        return 0;
    }
    return picked->at_random[model->side]
               ? rng_binomial(&rng, picked->rows[model->side], 1 / (double)picked->keys)
               : rng_scale(&rng, picked->rows[model->side], 1, picked->keys);
}

static void count_every_row(const Table *table, const KeyIndex *keys, uint64_t *rows) {
    const ModelledTable *model = modelled_table_of(table);
    for (uint64_t id = 1; id <= table->total_rows; id++) {
        uint64_t key = 0;
        size_t number = model->source.key(model->source.context, model->side, id, &key)
                            ? key_index_find(keys, key)
                            : KEY_ABSENT;
        if (number != KEY_ABSENT) {
            rows[number]++;
        }
    }
}

void modelled_sampling_count(const Table *table, const KeyIndex *keys, uint64_t *rows) {
    /* with so few keys, an error in guessing their rows may decide the plan */
    enum { FEW_KEYS = 256 };
    const ModelledTable *model = modelled_table_of(table);
    if (keys->count <= FEW_KEYS && model->class_count && modelled_table_can_scan(table)) {
        count_every_row(table, keys, rows);
        return;
    }
    bool *has_entry = memory_new(keys->count, sizeof *has_entry);
    for (const KeyEntry *entry = model->items; entry < model->items + model->count; entry++) {
        size_t number = key_index_find(keys, entry->key);
        if (number != KEY_ABSENT) {
            rows[number] += entry->rows;
            has_entry[number] = true;
        }
    }
    for (const KeySlot *slot = keys->slots; slot && slot <= keys->slots + keys->mask; slot++) {
        if (slot->number_plus_one && !has_entry[slot->number_plus_one - 1]) {
            rows[slot->number_plus_one - 1] = guess_rows(model, slot->key);
        }
    }
    free(has_entry);
}
