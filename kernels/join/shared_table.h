/* A large HashTable, built by all of a rank's threads. */
#pragma once

#include "kernels/join/hash_table.h"

/* As hash_table_build. All threads of a parallel region call it, for the same table, which is
 * complete when the first thread returns. */
void shared_table_build(HashTable *table, const Partition *rows, uint32_t partitions,
                        bool lists_rows);

/* An empty table, filled with all these rows. Call it outside parallel regions. */
HashTable shared_table_of(HashTable table, const Partition *rows, bool lists_rows);
