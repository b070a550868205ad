/* The tables that `inspect` was given, as files or as statistics, and how each is stored now. */
#pragma once

#include "datasets/load/dataset.h"
#include "datasets/sql/workload/workload_joins.h"
#include "harness/advise/storage/inspection.h"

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

    Inspection inspection;
} GivenTable;

typedef struct {
    TableJoin join;
    uint64_t times; /* that it is named, which is its weight */
} CountedJoin;

typedef LIST(CountedJoin) GivenJoins;

typedef struct {
    Region region;
    InspectRequest request;
    Catalog catalog;
    GivenTable *items;
    size_t count, capacity;
    NamedTables names; /* of the same tables */
    GivenJoins joins;
    bool are_resolved; /* columns have been looked up here, and not left to each inspection */
} GivenTables;

/* A file that turns out to be an export of pg_stats is taken as one. Close them even after an
 * error. */
Status given_tables_open(GivenTables *tables, const InspectRequest *request, Error *error);
void given_tables_close(GivenTables *tables);

/* Applies --columns, --stored-by and --key, and the storage that statistics tell of. */
Status given_tables_resolve_keys(GivenTables *tables, Error *error);

/* Reads TABLE.COLS. Returns the table's place, or their count after an error. */
size_t given_tables_find_key(const GivenTables *tables, Span written, KeyColumns *key,
                             Error *error);

/* Reads the joins that --join and --sql name. Chooses their tables, and gives each its `joined`
 * keys. */
Status given_joins_read(GivenTables *tables, Error *error);

/* The columns that the join pairs with a side's `key`. None unless it joins on all of the key. */
KeyColumns given_joins_partner_key(const TableJoin *join, Side side, const KeyColumns *key);

/* Inspects a table by its rows or its statistics. Its summary then has the keys that joins could
 * use, and is ranked. Close its `inspection` even after an error. */
Status given_table_inspect(GivenTables *tables, size_t table, Error *error);
