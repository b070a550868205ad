#include "datasets/profile/combine.h"

#include "datasets/keys/column_type.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

RowSample row_sample_open(size_t columns) {
    size_t capacity = clamp_u64(MIB / max_u64(columns, 1), 64, 32 * KIB);
    return (RowSample){memory_new(capacity * columns, sizeof(uint64_t)), columns, capacity, 0};
}

uint64_t *row_sample_place(RowSample *sample) {
    uint64_t row = sample->seen++;
    uint64_t place = row < sample->capacity ? row : hash_mix(row) % sample->seen;
    return place < sample->capacity ? sample->hashes + place * sample->columns : NULL;
}

/* The pairs of sampled rows that agree on all the columns. The fewer, the finer the key. */
static uint64_t collisions(const RowSample *sample, const KeyProfile *key) {
    ValueCounts counts = value_counts_open(GIB);
    uint64_t pairs = 0;
    for (size_t row = 0; row < min_u64(sample->seen, sample->capacity); row++) {
        uint64_t hash = 0;
        for (size_t part = 0; part < key->column_count; part++) {
            hash = value_hash_combine(hash,
                                      sample->hashes[row * sample->columns + key->columns[part]]);
        }
        pairs += value_counts_add(&counts, hash, 1) - 1;
    }
    value_counts_close(&counts);
    return pairs;
}

typedef struct {
    KeyProfile key;
    uint64_t collisions;
} Best;

static void try_extending(const RowSample *sample, KeyProfile key, const size_t *columns,
                          size_t count, Best *best) {
    size_t added = key.column_count++;
    for (size_t i = 0; i < count; i++) {
        bool is_new = true;
        for (size_t part = 0; part < added; part++) {
            is_new &= key.columns[part] != columns[i];
        }
        key.columns[added] = columns[i];
        uint64_t pairs = is_new ? collisions(sample, &key) : UINT64_MAX;
        if (pairs < best->collisions) {
            *best = (Best){key, pairs};
        }
    }
}

size_t combine_columns(const RowSample *sample, const size_t *columns, size_t count,
                       KeyProfile combinations[COMBINATIONS]) {
    enum { FIRST_COLUMNS_TRIED = 8 };
    size_t found = 0;
    for (; found < COMBINATIONS && found + 2 <= count; found++) {
        Best best = {.collisions = UINT64_MAX};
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
