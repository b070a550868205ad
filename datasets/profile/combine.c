/* Looks for columns that are even together, in a sample of rows. */
#include "datasets/profile/scan.h"

#include "datasets/keys/key.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

RowSample row_sample_open(size_t columns) {
    size_t capacity = clamp_u64(2 * MIB / max_u64(columns, 1), 128, 64 * KIB);
    return (RowSample){memory_new(capacity * (columns + 1), sizeof(uint64_t)), columns,
                       .capacity = capacity};
}

static uint64_t *row_at(const RowSample *sample, size_t row) {
    return sample->rows + row * (sample->columns + 1);
}

uint64_t *row_sample_place(RowSample *sample, uint64_t priority) {
    while (sample->count == sample->capacity) {
        sample->zeros++;
        sample->count = 0;
        for (size_t row = 0; row < sample->capacity; row++) {
            if (row_sample_wants(sample, *row_at(sample, row))) {
                memmove(row_at(sample, sample->count++), row_at(sample, row),
                        (sample->columns + 1) * sizeof priority);
            }
        }
    }
    if (!row_sample_wants(sample, priority)) {
        return NULL;
    }
    *row_at(sample, sample->count) = priority;
    return row_at(sample, sample->count++) + 1;
}

/* The sampled rows that agree with an earlier one on all the columns, and the pairs that do. The
 * fewer, the finer the key. */
typedef struct {
    uint64_t rows, pairs;
} Repeats;

static Repeats repeats_of(const RowSample *sample, const KeyProfile *key) {
    ValueCounts counts = value_counts_open(GIB);
    Repeats repeats = {0};
    for (size_t row = 0; row < sample->count; row++) {
        KeyParts parts = {0};
        for (size_t part = 0; part < key->column_count; part++) {
            key_parts_add(&parts, row_at(sample, row)[1 + key->columns[part]], false);
        }
        uint64_t earlier = value_counts_add(&counts, key_of_parts(parts), 1) - 1;
        repeats.rows += earlier > 0;
        repeats.pairs += earlier;
    }
    value_counts_close(&counts);
    return repeats;
}

size_t row_sample_repeats(const RowSample *sample, size_t column, size_t dependent) {
    KeyProfile key = {.columns = {column, dependent}, .column_count = 1};
    Repeats alone = repeats_of(sample, &key);
    key.column_count = 2;
    return alone.rows && repeats_of(sample, &key).rows == alone.rows ? alone.rows : 0;
}

typedef struct {
    KeyProfile key;
    uint64_t collisions;
} BestCombination;

static void try_extending(const RowSample *sample, KeyProfile key, const size_t *columns,
                          size_t count, BestCombination *best) {
    size_t added = key.column_count++;
    for (size_t i = 0; i < count; i++) {
        bool is_new = true;
        for (size_t part = 0; part < added; part++) {
            is_new &= key.columns[part] != columns[i];
        }
        key.columns[added] = columns[i];
        uint64_t pairs = is_new ? repeats_of(sample, &key).pairs : UINT64_MAX;
        if (pairs < best->collisions) {
            *best = (BestCombination){key, pairs};
        }
    }
}

size_t combine_columns(const RowSample *sample, const size_t *columns, size_t count,
                       KeyProfile combinations[COMBINATIONS]) {
    enum { FIRST_COLUMNS_TRIED = 8 };
    size_t found = 0;
    for (; found < COMBINATIONS && found + 2 <= count; found++) {
        BestCombination best = {.collisions = UINT64_MAX};
        for (size_t i = 0; found == 0 && i < min_u64(count, FIRST_COLUMNS_TRIED); i++) {
            try_extending(sample, (KeyProfile){.columns = {columns[i]}, .column_count = 1}, columns,
                          count, &best);
        }
        if (found > 0) {
            try_extending(sample, combinations[found - 1], columns, count, &best);
        }
        combinations[found] = best.key;
    }
    return found;
}
