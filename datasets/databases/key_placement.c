/* A database's placement of a join's keys, for its tables and its exchange. */
#include "datasets/databases/database.h"

#include "datasets/databases/stored_column.h"
#include "datasets/keys/key.h"

static uint32_t node_of_null(const KeyPlacement *placement, uint32_t nodes) {
    Datum nulls[MAX_KEY_PARTS];
    for (size_t part = 0; part < placement->parts; part++) {
        nulls[part] = (Datum){TYPE_INT8, .is_null = true};
    }
    return database_node(placement->choice, nulls, placement->parts, nodes);
}

static uint32_t node_of_integer(const KeyPlacement *placement, uint64_t key, uint32_t nodes) {
    char digits[INTEGER_BYTES];
    Datum value = datum_of_integer(placement->type, (int64_t)key, digits);
    return database_node(placement->choice, &value, 1, nodes);
}

static void place(const PlacementFunction *function, Batch batch, uint32_t nodes,
                  uint32_t *places) {
    const KeyPlacement *placement = (const KeyPlacement *)function;
    if (type_is_integer(placement->type)) {
        database_place_integers(placement->choice, placement->type, NULL_KEY, batch, nodes, places);
        return;
    }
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
