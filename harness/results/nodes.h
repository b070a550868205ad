/* What a record's nodes are. Empty if they are skewbench's own, numbered from 0. */
#pragma once

#include "datasets/databases/stored_column.h"
#include "datasets/read/text/records.h"
#include "harness/results/schema.h"

typedef struct {
    char *node_note; /* with --database */
    bool nodes_are_exact;
    Strings node_names;
} NodesRecord;

NodesRecord nodes_record_of(const NodeNote *note, const Strings *names);

/* A node's name, or its number if there are no names, in at most `width` characters. */
DisplayText node_shown(const Strings *names, size_t node, size_t width);

extern const Schema nodes_schema;
