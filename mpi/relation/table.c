#include "mpi/relation/table.h"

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

uint64_t rows_total(const Rows *rows) {
    uint64_t total = rows->weights ? 0 : rows->count;
    for (size_t i = 0; rows->weights && i < rows->count; i++) {
        total += rows->weights[i];
    }
    return total;
}
