/* A database's placement of a join's keys, for its tables and its exchange.
 *
 * An integer is its own key, so the database's hash is taken of it whenever a row is routed. Any
 * other key is only a hash of its value, and is chosen at load time to carry its node
 * (key_on_node). */
#pragma once

#include "datasets/databases/database.h"
#include "mpi/relation/placement.h"

typedef struct {
    PlacementFunction function;
    const DatabaseChoice *choice;
    StoredType type; /* of keys that are integers, or TYPE_UNSAID if they carry their node */
    size_t parts;
} KeyPlacement;

KeyPlacement key_placement_of(const DatabaseChoice *choice, StoredType type, size_t parts);

/* What a table is to be placed by: ours, if the placement is zeroed or its database has no hash. */
static inline const PlacementFunction *key_placement_function(const KeyPlacement *placement) {
    return database_places(placement->choice) ? &placement->function : &placement_hash;
}
