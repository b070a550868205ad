/* Inspects tables and advises on their keys: together if they are joined, and otherwise each by
 * itself. */
#pragma once

#include "harness/options/groups.h"
#include "harness/results/storage.h"

static const uint64_t USUAL_LIMIT = UINT64_MAX;

/* The command line of `inspect`. */
typedef struct {
    char **operands; /* files, or with --stats the names of tables */
    int operand_count;
    Names tables, stored_by, columns, joins, keys, predicates, used_by;
    const char *sql_path, *period_column;
    uint64_t nodes, partitions, keep, memory;
    uint64_t replicate_limit; /* in rows, or USUAL_LIMIT */
    KeyType key_type;
    DatabaseOptions database;
    StatisticsOptions statistics;
    FileFlags flags;
    FileOptions file_options;

    /* inspect_tables sets these in each table's copy of the request. */
    bool has_many_tables; /* so a --used-by column need not be in each */
    const char *table_name;
    const char *file_name;       /* for messages */
    const char *copy;            /* the table's file, or for a pipe a copy that can be read again */
    const Strings *column_names; /* optional: in place of the file's */
} InspectRequest;

static inline bool inspect_has_joins(const InspectRequest *request) {
    return request->joins.count || request->sql_path;
}

/* The file of --table number `at`, if that is NAME=PATH; otherwise NULL. */
const char *inspect_table_path(const InspectRequest *request, size_t at);

/* Is called for each table as soon as it has been inspected, with its keys. May be NULL. */
typedef void TableViewer(const TableRecord *table, const KeyRecord *keys, size_t key_count,
                         bool is_one_of_many);

Status inspect_tables(const InspectRequest *request, TableViewer *view, InspectResult *result,
                      Error *error);
