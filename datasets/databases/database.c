#include "datasets/databases/database.h"

#define NAME_DATABASE(name) #name,
const char *const database_names[] = {"none", EACH_DATABASE(NAME_DATABASE) NULL};

#define LIST_DATABASE(name) &database_##name,
const Database *const databases[DATABASES] = {NULL, EACH_DATABASE(LIST_DATABASE)};

const char *const stored_type_names[] = {"int4", "int8", "text", "date", NULL};
const char *const sharding_names[] = {"default", "plain", "intHash64", "cityHash64", NULL};
