/* Whether the node numbers that we print are the database's own, and if not, why. */
#pragma once

#include "datasets/databases/stored_column.h"

/* Zeroed, it says nothing, as no database was named. */
typedef struct {
    bool is_exact;
    char text[512];
} NodeNote;

/* For rows that are placed by these columns. */
NodeNote node_note_of(const DatabaseChoice *choice, const StoredColumn *columns,
                      const char *const *names, size_t count);

NodeNote node_note_inexact(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Keeps the first note, unless it is exact and the later one is not. */
void node_note_merge(NodeNote *note, NodeNote later);

/* Whether the database puts the column's values elsewhere as int8 than as int4. */
bool node_depends_on_width(const DatabaseChoice *choice, const StoredColumn *column);
