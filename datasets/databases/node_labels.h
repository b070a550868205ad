/* What a --node-column holds: numbers from 0, numbers from 1, or names. Which it is, and so each
 * row's node, is known only when all rows have been seen. Until then a row has a label. */
#pragma once

#include "datasets/databases/database.h"
#include "datasets/read/scanner.h"
#include "kernels/base/key_index.h"

/* What the column's name, or the database, says of its first number. */
typedef enum { FROM_EITHER, SURELY_FROM_0, LIKELY_FROM_1 } Numbering;

Numbering node_numbering(const DatabaseChoice *choice, const char *column);

/* Starts zeroed. */
typedef struct {
    bool has_numbers, has_zero, has_last; /* the last is the count of nodes */
    Strings names;
    KeyIndex labels; /* numbers the names */

    /* From node_labels_settle. */
    uint32_t first_number;
    uint32_t *nodes; /* of each name */
} NodeLabels;

/* Reads a row's label, and notes it. */
Status node_labels_read(NodeLabels *labels, const RowBatch *batch, size_t choice, size_t row,
                        uint32_t nodes, Numbering numbering, uint64_t *label, Error *error);

void node_labels_merge(NodeLabels *labels, const NodeLabels *more);

/* Gives every rank what all have seen. Collective. */
void node_labels_pool(NodeLabels *labels, const Cluster *cluster);

/* Decides each label's node. Names are in their natural order: dn2 comes before dn10. */
Status node_labels_settle(NodeLabels *labels, const char *file, uint32_t nodes, Numbering numbering,
                          Error *error);

static inline uint32_t node_labels_node(const NodeLabels *labels, uint64_t label) {
    return labels->names.count ? labels->nodes[key_index_find(&labels->labels, label)]
                               : (uint32_t)label - labels->first_number;
}

/* A name for each node, as settled labels have them; or as the database has, if `labels` is NULL.
 * None if they are the numbers from 0. */
Strings node_names(const NodeLabels *labels, const DatabaseChoice *choice, uint32_t nodes);

void node_labels_free(NodeLabels *labels);
