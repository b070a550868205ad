#include "mpi/predict/modelled/modelled_table.h"

#include "kernels/base/key_index.h"
#include "kernels/base/list.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "kernels/rows/word.h"
#include "mpi/predict/modelled/recount.h"
#include "mpi/predict/modelled/sampling.h"
#include "mpi/predict/modelled/storage.h"
#include "mpi/relation/store.h"

#include <stdlib.h>

static void free_piles(TableModel *model) {
    Piles *piles = (Piles *)model;
    free(piles->source.context);
    free(piles->items);
    free(piles->partly_null.items);
    free(piles->ends);
    free(piles->guide);
    free(piles->classes);
    free(piles->key_shares);
    free(piles->starts);
    free(piles->room);
    free(piles);
}

void piles_open(Table *table, bool is_ordered, RowSource source) {
    Piles *piles = memory_new(1, sizeof *piles);
    *piles = (Piles){.model = {pile_survey_key_at, pile_survey_count, pile_recount, free_piles},
                     .source = source,
                     .is_ordered = is_ordered};
    table->model = &piles->model;
}

/* Completes the pile, and returns the shard that has it. */
static Shard *settle_pile(Table *table, Pile *pile) {
    pile->row_bytes = pile->row_bytes ? pile->row_bytes : (uint32_t)format_widest(table->format);
    if (table->distribution.is_replicated) {
        pile->home = ANY_NODE;
    } else if (pile->home == ANY_NODE && table->storage == STORED_BY_KEY) {
        pile->home = placement_node(&table->distribution.placement, pile->key);
    }
    return pile->home == ANY_NODE ? &((Piles *)table->model)->loose : &table->shards[pile->home];
}

void piles_add(Table *table, Pile pile) {
    Piles *piles = (Piles *)table->model;
    Shard *shard = settle_pile(table, &pile);
    rows_add_alike(&shard->keyed, pile.rows, pile.row_bytes);
    piles->are_out_of_place |=
        pile.home == ANY_NODE || (piles->count && pile.home < piles->items[piles->count - 1].home);
    LIST_ADD(piles, pile);
}

void piles_add_nulls(Table *table, Pile pile) {
    Shard *shard = settle_pile(table, &pile);
    rows_add_alike(&shard->nulls, pile.rows, pile.row_bytes);
    if (pile.key != NULL_KEY) {
        shard->partly_null_rows += pile.rows;
        LIST_ADD(&((Piles *)table->model)->partly_null, pile);
    }
}

void piles_add_within(Table *table, Pile pile, uint64_t first, uint64_t last) {
    if (table->storage != STORED_IN_ORDER || first == last) {
        piles_add(table, pile);
        return;
    }
    for (uint64_t left = pile.rows; first < last; left -= pile.rows) {
        pile.home = store_node_of(table, pile.key, first + 1);
        uint64_t end = min_u64(table_id_at(table, pile.home + 1, 0) - 1, last);
        pile.rows = (uint64_t)((Wide)left * (end - first) / (last - first));
        piles_add(table, pile);
        first = end;
    }
}

static void count_partners(Piles *fewer, Piles *more) {
    KeyIndex index = {0};
    key_index_reserve(&index, fewer->count);
    uint64_t(*rows)[SIDES] = memory_new(fewer->count, sizeof *rows);
    for (Pile *pile = fewer->items; pile < fewer->items + fewer->count; pile++) {
        pile->partners = key_index_add(&index, pile->key);
        rows[pile->partners][fewer->side] += pile->rows;
    }
    for (Pile *pile = more->items; pile < more->items + more->count; pile++) {
        size_t number = key_index_find(&index, pile->key);
        if (number != KEY_ABSENT) {
            rows[number][more->side] += pile->rows;
            pile->partners = rows[number][fewer->side];
        }
    }
    for (Pile *pile = fewer->items; pile < fewer->items + fewer->count; pile++) {
        pile->partners = rows[pile->partners][more->side];
    }
    free(rows);
    key_index_free(&index);
}

void piles_close(Table tables[SIDES], const KeyClass *classes, size_t class_count, uint64_t seed) {
    Luck luck = luck_open(seed, LUCK_OF_STORAGE);
    Piles *piles[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        Table *table = &tables[side];
        piles[side] = (Piles *)table->model;
        piles[side]->side = side;
        piles[side]->seed = seed;
        pile_storage_fill(table, classes, class_count, &luck);
    }
    Side fewer = piles[LEFT]->count < piles[RIGHT]->count ? LEFT : RIGHT;
    count_partners(piles[fewer], piles[other_side(fewer)]);
    pile_survey_prepare(&tables[LEFT]);
    pile_survey_prepare(&tables[RIGHT]);
}

double piles_pairs(const Piles *piles) {
    double pairs = 0;
    for (const Pile *pile = piles->items; pile < piles->items + piles->count; pile++) {
        pairs += (double)pile->rows * (double)pile->partners;
    }
    for (size_t i = 0; i < piles->class_count; i++) {
        const KeyClass *class = &piles->classes[i];
        pairs += (double)class->rows[LEFT] * (double)class->rows[RIGHT] / (double)class->keys;
    }
    return pairs;
}
