/* Profiles one table's candidate keys and ranks them. */
#pragma once

#include "datasets/profile/scan.h"
#include "harness/cli/database_options.h"
#include "harness/cli/file_options.h"

/* The command line. Free the lists' items. */
typedef struct {
    uint64_t nodes, partitions, keep, memory;
    TextList keys, predicates, used_by;
    const char *period_column, *table_name;
    int key_type;
    DatabaseOptions database;
    FileFlags flags;
    FileOptions file_options;
    bool has_many_tables; /* so a --used-by column need not be in each */
} InspectRequest;

typedef struct {
    const InspectRequest *request;
    char *table;
    const char *name; /* of the file, for messages */
    char *path;       /* that can be read again */
    Words wanted, columns, notes, predicate_values;
    bool has_empty_last_column; /* lines end with a delimiter */
    KeyReading *readings;
    bool *is_settled; /* the column has been seen whole, and its reading is final */
    bool *is_used;
    bool *is_nested; /* so it is no candidate */
    Notation notation;
    ColumnType *types;
    Predicate *predicates;
    Scan scan; /* what the passes share */
    ProfilePlacing placing;
    Periods periods;

    KeyProfile *keys; /* those asked for, then those tried in search of a better one. The first is
                         how the table is taken to be stored now */
    size_t key_count, asked_count, capacity;
    size_t *ranking; /* of all keys, best first */
} Inspection;

/* Close it even after an error. */
Status inspection_run(Inspection *inspection, const InspectRequest *request, const char *path,
                      Error *error);
void inspection_close(Inspection *inspection);

/* The best candidate, or NULL if the file has none. */
const KeyProfile *inspection_best(const Inspection *inspection);

/* Whether joins or predicates use all of the key's columns. */
bool inspection_is_used(const Inspection *inspection, const KeyProfile *key);

/* The key that the table is taken to be stored by: the first given, or else the first column. */
const KeyProfile *inspection_stored_by(const Inspection *inspection);
