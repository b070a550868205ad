#include "mpi/predict/modelled/join_histogram.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/relation/store.h"

#include <stdlib.h>

static Table open_table(const JoinHistogram *histogram, Side side, uint32_t nodes) {
    const JoinHistogramSide *facts = &histogram->sides[side];
    uint32_t row_bytes = (uint32_t)max_u64(facts->row_bytes, sizeof(Row));
    Storage storage = facts->storage == STORED_IN_ORDER ? STORED_BY_ID : facts->storage;
    Table table = store_open(&(Cluster){.size = 1}, storage,
                             (RowFormat){false, row_bytes - (uint32_t)sizeof(Row)}, nodes);
    if (histogram->placement) {
        table.distribution.placement.function = histogram->placement;
    }
    modelled_table_open(&table, false, (RowSource){0});
    modelled_table_add_nulls(&table, (KeyEntry){NULL_KEY, facts->null_rows, .home = ANY_NODE});
    return table;
}

static void list_class(const KeyClass *class, size_t number, Rng *rng, Table tables[SIDES]) {
    uint64_t *ones = memory_new(2 * class->keys, sizeof *ones);
    uint64_t *rows = ones + class->keys;
    for (size_t i = 0; i < class->keys; i++) {
        ones[i] = 1;
    }
    for (Side side = LEFT; side < SIDES; side++) {
        ((ModelledTable *)tables[side].model)->has_synthetic_keys |= class->rows[side] > 0;
        key_class_split_rows(class, side, rng, (BinSizes){ones, class->keys}, rows);
        for (size_t i = 0; i < class->keys; i++) {
            modelled_table_add(&tables[side],
                               (KeyEntry){key_class_key(number, i), rows[i], .home = ANY_NODE});
        }
    }
    free(ones);
}

void join_histogram_tables(const JoinHistogram *histogram, uint32_t nodes, uint64_t seed,
                           Table tables[SIDES]) {
    for (Side side = LEFT; side < SIDES; side++) {
        tables[side] = open_table(histogram, side, nodes);
        for (const ListedKey *key = histogram->keys; key < histogram->keys + histogram->key_count;
             key++) {
            modelled_table_add(&tables[side],
                               (KeyEntry){key->key, key->rows[side], .home = ANY_NODE});
        }
    }
    KeyClass *large = memory_new(histogram->class_count, sizeof *large);
    size_t large_count = 0;
    Rng rng = rng_open(seed, RNG_FOR_COUNTS);
    for (size_t i = 0; i < histogram->class_count; i++) {
        if (histogram->classes[i].keys > KEYS_WORTH_LISTING) {
            large[large_count++] = histogram->classes[i];
        } else {
            list_class(&histogram->classes[i], histogram->class_count + i, &rng, tables);
        }
    }
    modelled_tables_close(tables, large, large_count, seed);
    free(large);
}
