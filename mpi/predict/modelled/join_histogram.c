#include "mpi/predict/modelled/join_histogram.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/relation/store.h"

#include <math.h>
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

static void add_listed(const JoinHistogramSide *side, Rounding *rounding, Table *table) {
    for (size_t i = 0; i < frequencies_listed(side->keys); i++) {
        const FrequencyEntry *entry = &side->keys->listed[i];
        modelled_table_add(
            table,
            (KeyEntry){entry->key, rounding_next(rounding, entry->share * side->rows),
                       .home = entry->id ? store_node_of(table, entry->key, entry->id) : ANY_NODE});
    }
}

static KeyClass class_of(const JoinHistogram *histogram, size_t number, Rounding roundings[SIDES]) {
    KeyClass class = {0};
    for (Side side = LEFT; side < SIDES; side++) {
        const Frequencies *keys = histogram->sides[side].keys;
        if (number < keys->classes.count) {
            const FrequencyEntry *entry = &keys->classes.items[number];
            class.keys = (uint64_t)llround(entry->values);
            class.rows[side] =
                rounding_next(&roundings[side], entry->share * histogram->sides[side].rows);
            class.at_random[side] = keys->is_drawn;
        }
    }
    return class;
}

void join_histogram_fill(const JoinHistogram *histogram, uint64_t seed, Table tables[SIDES]) {
    Rounding roundings[SIDES] = {0};
    size_t classes = 0;
    for (Side side = LEFT; side < SIDES; side++) {
        add_listed(&histogram->sides[side], &roundings[side], &tables[side]);
        classes = max_u64(classes, histogram->sides[side].keys->classes.count);
    }
    bool has_listed_enough = frequencies_listed(histogram->sides[LEFT].keys) >= KEYS_WORTH_LISTING;
    LIST(KeyClass) large = {0};
    Rng rng = rng_open(seed, RNG_FOR_COUNTS);
    for (size_t i = 0; i < classes; i++) {
        KeyClass class = class_of(histogram, i, roundings);
        if (class.keys > (has_listed_enough ? 0 : KEYS_WORTH_LISTING)) {
            LIST_ADD(&large, class);
        } else {
            list_class(&class, classes + i, &rng, tables);
        }
    }
    modelled_tables_close(tables, large.items, large.count, seed);
    free(large.items);
}

void join_histogram_tables(const JoinHistogram *histogram, uint32_t nodes, uint64_t seed,
                           Table tables[SIDES]) {
    tables[LEFT] = open_table(histogram, LEFT, nodes);
    tables[RIGHT] = open_table(histogram, RIGHT, nodes);
    join_histogram_fill(histogram, seed, tables);
}
