/* Finds the tables and columns that the options of `inspect` name. */
#pragma once

#include "harness/advise/schema/given_tables.h"

/* Applies --columns, --stored-by and --key, and the storage that statistics tell of. */
Status given_keys_resolve(GivenTables *tables, const SchemaRequest *schema, Error *error);

/* Reads TABLE.COLS. Returns the table's place, or their count after an error. */
size_t given_keys_find(const GivenTables *tables, Span written, KeyColumns *key, Error *error);
