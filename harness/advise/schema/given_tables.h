/* The tables that `inspect` was given, as files or as statistics, and how each is stored now. */
#pragma once

#include "harness/advise/schema/key_columns.h"
#include "harness/advise/storage/inspection.h"
#include "harness/options/schema_options.h"

typedef struct {
    const char *name;
    const char *path, *copy; /* of a file; the second can be read again */
    bool has_header, is_renamed;
    const TableStatistics *statistics; /* in place of a file */

    bool is_chosen; /* to be inspected */
    StorageKind storage_kind;
    bool is_storage_known, has_named_key;
    KeyList keys;   /* the present one, if that is known, and those of --key */
    KeyList joined; /* that joins could use */
} GivenTable;

typedef struct {
    Region region;
    const InspectRequest *request;
    Catalog catalog;
    GivenTable *items;
    size_t count, capacity;
    NamedTables names; /* of the same tables */
    bool are_resolved; /* columns have been looked up here, and not left to each inspection */
} GivenTables;

/* The operands are files, or with --stats the names of tables. A file that turns out to be an
 * export of pg_stats is taken as one. Close them even after an error. */
Status given_tables_open(GivenTables *tables, const InspectRequest *request,
                         const SchemaRequest *schema, const Options *options, Error *error);
void given_tables_close(GivenTables *tables);
