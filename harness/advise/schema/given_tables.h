/* The tables that `inspect` was given, as files or as statistics, and how each is stored now. */
#pragma once

#include "datasets/load/dataset.h"
#include "harness/advise/storage/inspection.h"
#include "harness/options/schema_options.h"
#include "kernels/base/region.h"

/* A key, as positions among a table's columns. */
typedef struct {
    size_t items[MAX_KEY_PARTS];
    size_t count;
} KeyColumns;

typedef LIST(KeyColumns) KeyList;

static inline KeyColumns key_columns_of(const size_t *columns, size_t count) {
    KeyColumns key = {.count = count};
    memcpy(key.items, columns, count * sizeof *columns);
    return key;
}

static inline bool key_columns_are(const KeyColumns *key, const size_t *columns, size_t count) {
    return key->count == count && memcmp(key->items, columns, count * sizeof *columns) == 0;
}

/* Returns whether it is new. */
static inline bool key_list_add(Region *region, KeyList *list, KeyColumns key) {
    for (size_t i = 0; i < list->count; i++) {
        if (key_columns_are(&list->items[i], key.items, key.count)) {
            return false;
        }
    }
    LIST_ADD_IN(region, list, key);
    return true;
}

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

/* Applies --columns, --stored-by and --key, and the storage that statistics tell of. */
Status given_tables_resolve_keys(GivenTables *tables, const SchemaRequest *schema, Error *error);

/* Reads TABLE.COLS. Returns the table's place, or their count after an error. */
size_t given_tables_find_key(const GivenTables *tables, Span written, KeyColumns *key,
                             Error *error);
