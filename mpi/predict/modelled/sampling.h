/* Lets the real sampler read a modelled table. See TableModel. */
#pragma once

#include "mpi/predict/modelled/modelled_table.h"

/* Call it once the shards have their counts. */
void modelled_sampling_prepare(Table *table);

uint64_t modelled_sampling_key_at(const Table *table, uint32_t shard, uint64_t place);
void modelled_sampling_count(const Table *table, const KeyIndex *keys, uint64_t *rows);
