#include "mpi/predict/key_counts.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/predict/modelled/modelled_table.h"

#include <stdlib.h>

static size_t rows_held(const Table *table) {
    size_t count = 0;
    for (uint32_t shard = 0; !table->model && shard < table->shard_count; shard++) {
        count += table->shards[shard].keyed.count;
    }
    return count;
}

static void count_side(KeyCounts *counts, const Table *table, Side side, bool adds_keys) {
    enum { ROWS_AHEAD = 16 };
    for (uint32_t shard = 0; shard < table->shard_count; shard++) {
        const Rows *rows = &table->shards[shard].keyed;
        for (size_t i = 0; i < rows->count; i++) {
            key_index_prefetch(&counts->index,
                               rows->rows[min_u64(i + ROWS_AHEAD, rows->count - 1)].key);
            uint64_t key = rows->rows[i].key;
            size_t number = adds_keys ? key_index_add(&counts->index, key)
                                      : key_index_find(&counts->index, key);
            if (number != KEY_ABSENT) {
                counts->rows[number][side]++;
            }
        }
    }
}

uint64_t key_counts_bytes_for(uint64_t left_rows, uint64_t right_rows) {
    uint64_t keys = min_u64(left_rows, right_rows);
    return keys * SIDES * sizeof(uint64_t) + (sizeof(KeySlot) << bits_for(2 * keys));
}

uint64_t key_counts_bytes(const Table tables[SIDES]) {
    return key_counts_bytes_for(rows_held(&tables[LEFT]), rows_held(&tables[RIGHT]));
}

KeyCounts key_counts_take(const Table tables[SIDES]) {
    if (tables[LEFT].model) {
        return (KeyCounts){.pairs = modelled_table_pairs(modelled_table_of(&tables[LEFT]))};
    }
    Side smaller = rows_held(&tables[LEFT]) < rows_held(&tables[RIGHT]) ? LEFT : RIGHT;
    KeyCounts counts = {.rows = memory_new(rows_held(&tables[smaller]), sizeof *counts.rows)};
    key_index_reserve(&counts.index, rows_held(&tables[smaller]));
    count_side(&counts, &tables[smaller], smaller, true);
    count_side(&counts, &tables[other_side(smaller)], other_side(smaller), false);
    for (size_t number = 0; number < counts.index.count; number++) {
        counts.pairs += (double)counts.rows[number][LEFT] * (double)counts.rows[number][RIGHT];
    }
    return counts;
}

void key_counts_free(KeyCounts *counts) {
    key_index_free(&counts->index);
    free(counts->rows);
}

void key_counts_partners(const KeyCounts *counts, Side side, Batch batch, uint64_t *partners) {
    size_t numbers[BATCH_ROWS];
    for (size_t i = 0; i < batch.count; i++) {
        key_index_prefetch(&counts->index, batch.rows[i].key);
    }
    for (size_t i = 0; i < batch.count; i++) {
        numbers[i] = key_index_find(&counts->index, batch.rows[i].key);
    }
    for (size_t i = 0; i < batch.count; i++) {
        partners[i] = numbers[i] == KEY_ABSENT ? 0 : counts->rows[numbers[i]][other_side(side)];
    }
}
