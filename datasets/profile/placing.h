/* How the rows of a profiled table find their nodes: by a node column, or by a database's hash.
 *
 * Both depend on what the whole column holds. A pass goes by what its first round has shown, and is
 * repeated in the rare case that later rows say otherwise. */
#pragma once

#include "datasets/databases/node_labels.h"
#include "datasets/databases/stored_column.h"
#include "datasets/profile/key_profile.h"

/* What the passes over one table share. */
typedef struct {
    const DatabaseChoice *database;
    KeyType key_type;
    StoredType *declared;  /* these three per column */
    StoredColumn *columns; /* only if a database is named */
    bool *is_final;
    NodeLabels labels;
    Numbering numbering;
    bool is_stale; /* the latest pass must be repeated */
} ProfilePlacing;

/* `node_column` is its name, or NULL. */
ProfilePlacing profile_placing_open(const DatabaseChoice *database, KeyType key_type,
                                    const char *table, const TableFile *file,
                                    const char *node_column);
void profile_placing_close(ProfilePlacing *placing);

/* These take in what has been seen so far. `is_in_use` says that rows have been placed already. */
void profile_placing_learn_type(ProfilePlacing *placing, const TableFile *file, size_t column,
                                const ColumnType *seen, bool is_in_use);
Status profile_placing_learn_labels(ProfilePlacing *placing, const TableFile *file,
                                    const NodeLabels *more, uint32_t nodes, bool is_in_use,
                                    Error *error);

/* Once a column has been seen whole. Fails if it is not as declared. */
Status profile_placing_fix_type(ProfilePlacing *placing, const TableFile *file, size_t column,
                                const ColumnType *seen, Error *error);

/* Sets the key's note and the names of its nodes. */
void profile_placing_describe(const ProfilePlacing *placing, const TableFile *file,
                              KeyProfile *key);
