#include "mpi/predict/modelled/sampling.h"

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

static uint64_t rows_in_piles(const Piles *piles) {
    return piles->count ? piles->ends[piles->count - 1] : 0;
}

/* A sample makes millions of searches, which the guide cuts to a step or two each. */
static void index_rows(Piles *piles) {
    piles->ends = memory_resize(NULL, piles->count, sizeof(uint64_t));
    for (size_t i = 0; i < piles->count; i++) {
        piles->ends[i] = (i ? piles->ends[i - 1] : 0) + piles->items[i].rows;
    }
    size_t entries = piles->count / 4 + 2;
    piles->guide = memory_new(entries, sizeof *piles->guide);
    piles->guide_step = rows_in_piles(piles) / (entries - 1) + 1;
    for (size_t entry = 0, pile = 0; entry < entries; entry++) {
        while (pile < piles->count && piles->ends[pile] <= entry * piles->guide_step) {
            pile++;
        }
        piles->guide[entry] = pile;
    }
}

static const Pile *pile_of_row(const Piles *piles, uint64_t row) {
    const size_t *guide = &piles->guide[row / piles->guide_step];
    size_t low = guide[0];
    for (size_t high = guide[1]; low < high;) {
        size_t middle = (low + high) / 2;
        low = piles->ends[middle] <= row ? middle + 1 : low;
        high = piles->ends[middle] <= row ? high : middle;
    }
    return &piles->items[low];
}

void pile_survey_prepare(Table *table) {
    Piles *piles = (Piles *)table->model;
    index_rows(piles);
    piles->starts = memory_new(table->shard_count, sizeof(uint64_t));
    for (uint32_t shard = 0; shard < table->shard_count; shard++) {
        piles->starts[shard] = piles->keyed_rows;
        piles->keyed_rows += table->shards[shard].keyed.count;
    }
    piles->shuffle_step = 1 + (uint64_t)((double)piles->keyed_rows * 0.6180339887498949);
    while (share_a_factor(piles->shuffle_step, piles->keyed_rows)) {
        piles->shuffle_step++;
    }
}

/* The key of keyed row number `row`, where the piles come first and then the classes. */
static uint64_t key_of_row(const Piles *piles, uint64_t row) {
    if (row < rows_in_piles(piles)) {
        return pile_of_row(piles, row)->key;
    }
    row -= rows_in_piles(piles);
    const KeyClass *class = piles->classes;
    for (; row >= class->rows[piles->side]; class ++) {
        row -= class->rows[piles->side];
    }
    uint64_t index = class->at_random[piles->side] ? hash_seeded(piles->side, row) : row;
    return key_class_key((size_t)(class - piles->classes), index % class->keys);
}

/* Where a shard's rows are not known, it is given a part of the shuffled table. No row then comes
 * twice, and a key's hits vary as they do in a real sample. */
uint64_t pile_survey_key_at(const Table *table, uint32_t shard, uint64_t place) {
    const Piles *piles = piles_of(table);
    uint64_t row = piles->starts[shard] + place;
    uint64_t shuffled = (uint64_t)((Wide)row * piles->shuffle_step % piles->keyed_rows);
    bool knows_ids = table->storage != STORED_BY_KEY;
    if (piles->source.key) {
        uint64_t index = (uint64_t)((Wide)place * table_rows_on(table, shard) /
                                    table->shards[shard].keyed.count);
        uint64_t id = knows_ids
                          ? table_id_at(table, shard, index)
                          : 1 + (uint64_t)((Wide)shuffled * table->total_rows / piles->keyed_rows);
        uint64_t key = 0;
        piles->source.key(piles->source.context, piles->side, id, &key);
        return key;
    }
    if (!piles->are_out_of_place && piles->class_count == 0) {
        return key_of_row(piles, row);
    }
    return key_of_row(piles, piles->is_ordered && knows_ids
                                 ? (table_id_at(table, shard, place) - 1) % piles->keyed_rows
                                 : shuffled);
}

/* A key that has no pile was drawn from a class, which is picked as the other table's sample would
 * pick it. */
static uint64_t guess_rows(const Piles *piles, uint64_t key) {
    Side other = other_side(piles->side);
    Luck luck = luck_open(key, LUCK_OF_COUNTS);
    const KeyClass *picked = NULL;
    uint64_t rows = 0;
    for (const KeyClass *class = piles->classes; class < piles->classes + piles->class_count;
         class ++) {
        rows += class->rows[other];
        picked = luck_part(&luck, 1, class->rows[other], rows) ? class : picked;
    }
    if (!picked) {
        return 0;
    }
    return picked->at_random[piles->side]
               ? luck_count(&luck, picked->rows[piles->side], 1 / (double)picked->keys)
               : luck_part(&luck, picked->rows[piles->side], 1, picked->keys);
}

static void count_every_row(const Table *table, const KeyIndex *keys, uint64_t *rows) {
    const Piles *piles = piles_of(table);
    for (uint64_t id = 1; id <= table->total_rows; id++) {
        uint64_t key = 0;
        size_t number = piles->source.key(piles->source.context, piles->side, id, &key)
                            ? key_index_find(keys, key)
                            : KEY_ABSENT;
        if (number != KEY_ABSENT) {
            rows[number]++;
        }
    }
}

void pile_survey_count(const Table *table, const KeyIndex *keys, uint64_t *rows) {
    enum { FEW_KEYS = 256 }; /* so few that the luck of guessing them may decide a plan */
    const Piles *piles = piles_of(table);
    if (keys->count <= FEW_KEYS && piles->class_count && piles_can_scan(table)) {
        count_every_row(table, keys, rows);
        return;
    }
    bool *has_pile = memory_new(keys->count, sizeof *has_pile);
    for (const Pile *pile = piles->items; pile < piles->items + piles->count; pile++) {
        size_t number = key_index_find(keys, pile->key);
        if (number != KEY_ABSENT) {
            rows[number] += pile->rows;
            has_pile[number] = true;
        }
    }
    for (const KeySlot *slot = keys->slots; slot && slot <= keys->slots + keys->mask; slot++) {
        if (slot->number_plus_one && !has_pile[slot->number_plus_one - 1]) {
            rows[slot->number_plus_one - 1] = guess_rows(piles, slot->key);
        }
    }
    free(has_pile);
}
