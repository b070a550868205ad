/* A column of the statistics, with its values read as those of a file's column would be. */
#pragma once

#include "datasets/databases/node_note.h"
#include "datasets/keys/key.h"
#include "datasets/statistics/catalog.h"

typedef struct {
    const ColumnStatistics *statistics;
    ColumnType seen; /* of the values that the statistics name */
    KeyReading reading;
    StoredColumn stored;
    const char *type_name; /* from the export; NULL if it has none, or --column-type overrules it */
} TypedColumn;

/* `side` may be NULL. A type from --column-type comes before that of the export. */
TypedColumn typed_column_of(const TableStatistics *table, size_t column,
                            const DatabaseChoice *database, const char *side, KeyType key_type);

/* All of a table's. The caller frees the array. */
TypedColumn *typed_columns_of(const TableStatistics *table, const DatabaseChoice *database,
                              KeyType key_type);

/* How far the nodes of a key with these parts are the database's own. */
NodeNote typed_columns_note(const DatabaseChoice *database, const TypedColumn *parts, size_t count);
