/* Decides how a join's rows find their nodes, once both files have been read: by which types the
 * database hashes them, and what their node columns mean. */
#pragma once

#include "datasets/load/spool.h"

/* How one table's rows find the node that stores them. */
typedef struct {
    Storage storage;
    const NodeLabels *labels; /* if it has a node column */
    /* With STORED_BY_COLUMN and no labels: the values that are hashed, among the spooled ones. */
    size_t first, count;
    KeyReading readings[MAX_KEY_PARTS];
    StoredColumn columns[MAX_KEY_PARTS];
} TablePlacing;

typedef struct {
    TablePlacing tables[SIDES];
    NodeLabels labels;
} Placing;

/* Also completes the dataset's shape and placement, and names its nodes. Free the labels even after
 * an error. Collective. */
Status placing_choose(const Cluster *cluster, const FileSide files[SIDES], const LoadRules *rules,
                      const Spool spools[SIDES], Dataset *dataset, Placing *placing, Error *error);
