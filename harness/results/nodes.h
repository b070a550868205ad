/* What a record's nodes are. Empty if they are skewbench's own, numbered from 0. */
#pragma once

#include "datasets/databases/node_note.h"
#include "datasets/read/text/records.h"
#include "harness/results/schema.h"

typedef struct {
    char *node_note; /* with --database */
    bool nodes_are_exact;
    Texts node_names;
} NodesRecord;

NodesRecord nodes_record_of(const NodeNote *note, const Words *names);

extern const Schema nodes_schema;
