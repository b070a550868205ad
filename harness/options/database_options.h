/* The options that name a database, which `inspect`, `join`, `predict` and `query` share. */
#pragma once

#include "datasets/databases/database.h"
#include "harness/options/options.h"

/* Starts zeroed. */
typedef struct {
    DatabaseChoice choice; /* once resolved */
    struct {
        int database, sharding;
        Names column_types;
    } given;
} DatabaseOptions;

void database_options_add(Options *options, DatabaseOptions *database);
Status database_options_resolve(DatabaseOptions *database, Error *error);
void database_options_free(DatabaseOptions *database);
