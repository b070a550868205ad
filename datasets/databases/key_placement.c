#include "datasets/databases/key_placement.h"

#include "datasets/dataset.h"

static uint32_t node_of_null(const KeyPlacement *placement, uint32_t nodes) {
    Datum nulls[MAX_KEY_PARTS];
    for (size_t part = 0; part < placement->parts; part++) {
        nulls[part] = (Datum){TYPE_INT8, .is_null = true};
    }
    return database_node(placement->choice, nulls, placement->parts, nodes);
}

static uint32_t node_of_integer(const KeyPlacement *placement, uint64_t key, uint32_t nodes) {
    char digits[INTEGER_BYTES];
    Datum value = {placement->type, .number = (int64_t)key};
    if (value.type == TYPE_TEXT) {
        value.text = integer_spell(value.number, digits);
    } else if (!type_is_integer(value.type)) {
        value = stored_column_read_text(&(StoredColumn){.type = value.type},
                                        integer_spell(value.number, digits), key);
    }
    return database_node(placement->choice, &value, 1, nodes);
}

static void place(const PlacementFunction *function, Batch batch, uint32_t nodes,
                  uint32_t *places) {
    const KeyPlacement *placement = (const KeyPlacement *)function;
    for (size_t i = 0; i < batch.count; i++) {
        uint64_t key = batch.rows[i].key;
        places[i] = key == NULL_KEY                  ? node_of_null(placement, nodes)
                    : placement->type == TYPE_UNSAID ? node_of_key(key, nodes)
                                                     : node_of_integer(placement, key, nodes);
    }
}

KeyPlacement key_placement_of(const DatabaseChoice *choice, StoredType type, size_t parts) {
    return (KeyPlacement){{place}, choice, type, parts};
}
