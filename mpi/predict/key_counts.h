/* How many rows each side has for each key of the table with fewer rows. */
#pragma once

#include "kernels/base/key_index.h"
#include "mpi/relation/table.h"

typedef struct {
    KeyIndex index;
    uint64_t (*rows)[SIDES];
    double pairs; /* of an inner join */
} KeyCounts;

/* The most memory that key_counts_take takes. */
uint64_t key_counts_bytes(const Table tables[SIDES]);
uint64_t key_counts_bytes_for(uint64_t left_rows, uint64_t right_rows);

/* The tables hold the shards of all nodes. Of modelled ones, only the pairs are counted. */
KeyCounts key_counts_take(const Table tables[SIDES]);
void key_counts_free(KeyCounts *counts);

/* For each of a side's rows, how many of the other side have its key. */
void key_counts_partners(const KeyCounts *counts, Side side, Batch batch, uint64_t *partners);
