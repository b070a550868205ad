/* Works out each node's load under a plan, for any number of nodes, in one process. */
#pragma once

#include "mpi/exec/join.h"

/* How many rows each side has for each key of the smaller table. */
typedef struct {
    KeyIndex index;
    uint64_t (*rows)[SIDES];
    double pairs; /* of an inner join */
} KeyCounts;

/* The most memory that predict_count_keys takes. */
uint64_t predict_counts_bytes(const Table tables[SIDES]);

/* The tables hold the shards of all nodes. */
KeyCounts predict_count_keys(const Table tables[SIDES]);
void predict_free_counts(KeyCounts *counts);

/* Returns a load per node. Rows and bytes equal a real run's; the memory is the bound for a single
 * pass. Takes time linear in the tables' rows, however many copies or pairs they make. */
NodeLoad *predict_loads(const Table tables[SIDES], const KeyCounts *counts, const JoinSpec *spec,
                        const Plan *plan);
