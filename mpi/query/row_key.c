#include "mpi/query/row_key.h"

#include "kernels/base/numbers.h"
#include "kernels/simd/loops.h"

void vectors_keys(Vectors vectors, const uint16_t *places, size_t count, uint64_t salt,
                  uint64_t *keys) {
    if (count == 0) {
        memset(keys, 0, vectors.count * sizeof *keys);
        return;
    }
    memcpy(keys, vectors.columns[places ? places[0] : 0], vectors.count * sizeof *keys);
    for (size_t part = 1; part < count; part++) {
        loops->fold_keys(keys, vectors.columns[places ? places[part] : part], vectors.count, salt);
    }
}

const uint64_t *row_key_values(const RowKey *key, Vectors vectors, uint64_t *space) {
    for (size_t part = 0; part < key->count; part++) {
        vector_prefetch_next(vectors.columns[key->places[part]], vectors.count);
    }
    if (key->count == 1) {
        return (const uint64_t *)vectors.columns[key->places[0]];
    }
    vectors_keys(vectors, key->places, key->count, key->salt, space);
    for (size_t i = 0; column_hash_marks_keys(key->hash, key->count) && i < vectors.count; i++) {
        Word words[LENGTH(key->places)];
        for (size_t part = 0; part < key->count; part++) {
            words[part] = vectors.columns[key->places[part]][i];
        }
        space[i] = column_hash_mark(key->hash, words, space[i], key->nodes);
    }
    return space;
}

size_t row_key_nulls(const RowKey *key, Vectors vectors, bool *restrict is_null) {
    if (!key->null_parts) {
        return 0;
    }
    size_t nulls = 0;
    memset(is_null, false, vectors.count);
    for (size_t part = 0; part < key->count; part++) {
        const Word *words = vectors.columns[key->places[part]];
        for (size_t i = 0; key->null_parts >> part & 1 && i < vectors.count; i++) {
            nulls += (words[i] == NULL_WORD) & !is_null[i];
            is_null[i] |= words[i] == NULL_WORD;
        }
    }
    return nulls;
}

Batch row_key_batch(const RowKey *key, Vectors vectors, const uint64_t *keys, size_t first,
                    Row *restrict space) {
    size_t count = min_u64(vectors.count - first, BATCH_ROWS);
    uint64_t factor = key->id_scramble + 1;
    const uint64_t *ids = key->id == NO_PLACE ? keys : (const uint64_t *)vectors.columns[key->id];
    for (size_t i = 0; i < count; i++) {
        space[i] = (Row){keys[first + i], ids[first + i] * factor};
    }
    return batch_of(space, count);
}
