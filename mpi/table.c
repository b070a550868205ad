#include "mpi/table.h"

#include <stdlib.h>

static void rows_free(Rows *rows) {
    free(rows->rows);
    free(rows->weights);
}

void table_free(Table *table) {
    for (uint32_t shard = 0; shard < table->shard_count; shard++) {
        rows_free(&table->shards[shard].keyed);
        rows_free(&table->shards[shard].nulls);
    }
    free(table->shards);
    *table = (Table){0};
}
