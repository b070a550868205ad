/* Gives a modelled table's shards their counts. */
#pragma once

#include "mpi/predict/modelled/modelled_table.h"
#include "mpi/relation/table.h"

static inline void rows_add_alike(Rows *rows, uint64_t count, uint64_t row_bytes) {
    rows->count += count;
    rows->payload_bytes += count * (row_bytes - sizeof(Row));
}

/* Call it once the table has all its entries. Adds the classes, and distributes the unplaced
 * rows over the shards. */
void modelled_storage_fill(Table *table, const KeyClass *classes, size_t class_count, Rng *rng);

/* Distributes `rows` over the nodes, into `parts`: `even_rows` of them evenly, and the others at
 * random. They are subtracted from each node's `room`; if that is NULL, there is no limit. */
void modelled_scatter_rows(Rng *rng, uint64_t rows, uint64_t even_rows, uint64_t *room,
                           uint32_t nodes, uint64_t *parts);

/* sampling.c: lets the real sampler read a modelled table. See TableModel. */

/* Call it once the shards have their counts. */
void modelled_sampling_prepare(Table *table);

uint64_t modelled_sampling_key_at(const Table *table, uint32_t shard, uint64_t place);
void modelled_sampling_count(const Table *table, const KeyIndex *keys, uint64_t *rows);

/* recount.c: lets the real recount read a modelled table. See TableModel. */

void modelled_recount(const Table *table, const KeyIndex *keys, uint64_t stride, uint64_t *key_hits,
                      uint64_t *bucket_hits);
