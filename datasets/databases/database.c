#include "datasets/databases/database.h"

#define NAME_DATABASE(name) #name,
const char *const database_names[] = {"none", EACH_DATABASE(NAME_DATABASE) NULL};

#define LIST_DATABASE(name) &database_##name,
const Database *const databases[DATABASES] = {NULL, EACH_DATABASE(LIST_DATABASE)};

const char *const stored_type_names[] = {"int4", "int8", "text", "date", NULL};
const char *const sharding_names[] = {"default", "plain", "intHash64", "cityHash64", NULL};

void database_place_integers(const DatabaseChoice *choice, StoredType type, uint64_t null_key,
                             Batch batch, uint32_t nodes, uint32_t *places) {
    databases[choice->id]->place_integers(type, choice->sharding, batch, nodes, places);
    uint32_t null_node = database_node(choice, &(Datum){type, .is_null = true}, 1, nodes);
    for (size_t i = 0; i < batch.count; i++) {
        places[i] = batch.rows[i].key == null_key ? null_node : places[i];
    }
}
