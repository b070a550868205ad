#include "mpi/predict/modelled/join_histogram.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/relation/store.h"

#include <stdlib.h>

static Table open_table(const Census *census, Side side, uint32_t nodes) {
    const CensusSide *facts = &census->sides[side];
    uint32_t row_bytes = (uint32_t)max_u64(facts->row_bytes, sizeof(Row));
    Storage storage = facts->storage == STORED_IN_ORDER ? STORED_BY_ID : facts->storage;
    Table table = store_open(&(Cluster){.size = 1}, storage,
                             (RowFormat){false, row_bytes - (uint32_t)sizeof(Row)}, nodes);
    if (census->placement) {
        table.distribution.placement.function = census->placement;
    }
    piles_open(&table, false, (RowSource){0});
    piles_add_nulls(&table, (Pile){NULL_KEY, facts->null_rows, .home = ANY_NODE});
    return table;
}

static void list_class(const KeyClass *class, size_t number, Luck *luck, Table tables[SIDES]) {
    uint64_t *ones = memory_new(2 * class->keys, sizeof *ones);
    uint64_t *rows = ones + class->keys;
    for (size_t i = 0; i < class->keys; i++) {
        ones[i] = 1;
    }
    for (Side side = LEFT; side < SIDES; side++) {
        ((Piles *)tables[side].model)->has_made_up_keys |= class->rows[side] > 0;
        key_class_deal_rows(class, side, luck, (Shares){ones, class->keys}, rows);
        for (size_t i = 0; i < class->keys; i++) {
            piles_add(&tables[side], (Pile){key_class_key(number, i), rows[i], .home = ANY_NODE});
        }
    }
    free(ones);
}

void census_tables(const Census *census, uint32_t nodes, uint64_t seed, Table tables[SIDES]) {
    for (Side side = LEFT; side < SIDES; side++) {
        tables[side] = open_table(census, side, nodes);
        for (const ListedKey *key = census->keys; key < census->keys + census->key_count; key++) {
            piles_add(&tables[side], (Pile){key->key, key->rows[side], .home = ANY_NODE});
        }
    }
    KeyClass *large = memory_new(census->class_count, sizeof *large);
    size_t large_count = 0;
    Luck luck = luck_open(seed, LUCK_OF_COUNTS);
    for (size_t i = 0; i < census->class_count; i++) {
        if (census->classes[i].keys > KEYS_WORTH_LISTING) {
            large[large_count++] = census->classes[i];
        } else {
            list_class(&census->classes[i], census->class_count + i, &luck, tables);
        }
    }
    piles_close(tables, large, large_count, seed);
    free(large);
}
