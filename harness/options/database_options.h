/* The options that name a database, which `inspect`, `join`, `predict` and `query` share. */
#pragma once

#include "datasets/databases/database.h"
#include "harness/options/options.h"

/* Starts zeroed. */
typedef struct {
    DatabaseChoice choice;
    Names column_types; /* as given; resolving puts them in `choice` */
} DatabaseOptions;

void database_options_add(Options *options, DatabaseOptions *database);
Status database_options_resolve(DatabaseOptions *database, Region *region, Error *error);
