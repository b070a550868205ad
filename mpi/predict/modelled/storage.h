/* Gives a modelled table's shards their counts. */
#pragma once

#include "mpi/predict/modelled/modelled_table.h"

static inline void rows_add_alike(Rows *rows, uint64_t count, uint64_t row_bytes) {
    rows->count += count;
    rows->payload_bytes += count * (row_bytes - sizeof(Row));
}

/* Once the table has all its piles: adds the classes, and deals the loose rows to the shards. */
void modelled_storage_fill(Table *table, const KeyClass *classes, size_t class_count, Rng *rng);

/* Takes `rows` out of the nodes' `room` into `parts`: `even_rows` of them evenly, and the others by
 * chance. Without `room`, any node takes any number. */
void modelled_scatter_rows(Rng *rng, uint64_t rows, uint64_t even_rows, uint64_t *room,
                           uint32_t nodes, uint64_t *parts);
