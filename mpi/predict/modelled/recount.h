#pragma once

#include "mpi/relation/table.h"

/* A modelled table's `recount`. */
void modelled_recount(const Table *table, const KeyIndex *keys, uint64_t stride, uint64_t *key_hits,
                      uint64_t *bucket_hits);
