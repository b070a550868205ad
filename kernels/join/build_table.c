/* Only the rows tell whether a key repeats. So the array is tried first, and rows that find their
 * slot taken are set aside. If there are any, the array's rows join them, and all are hashed. */
#include "kernels/join/build_table.h"

#include "kernels/base/bits.h"
#include "kernels/base/heartbeat.h"
#include "kernels/base/numbers.h"
#include "kernels/join/shared_table.h"
#include "kernels/rows/tuple.h"
#include "kernels/simd/loops.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

uint64_t build_table_bytes(const BuildShape *shape, uint64_t rows) {
    return shape->key_range ? dense_index_bytes(shape->key_range, shape->width)
                            : rows * (1 + shape->width) * sizeof(Word) + hash_table_bytes(rows);
}

uint64_t build_table_kept_bytes(const BuildShape *shape, uint64_t rows) {
    uint64_t cold = shape->key_range * (shape->width - shape->array_width) * sizeof(Word);
    return build_table_bytes(shape, rows) -
           (shape->key_range || shape->is_marked ? cold : rows * sizeof(Word));
}

void build_table_open(BuildTable *table) {
    const BuildShape *shape = table->shape;
    table->array = (DenseIndex){shape->first_key, shape->key_range, shape->array_width,
                                .cold_width = shape->width - shape->array_width};
    if (shape->key_range) {
        dense_index_open(&table->array, table->pool);
    }
}

static const Row *first_row(const BuildTable *table) {
    return (const Row *)table->pool->range.base;
}

/* Room for up to a batch of rows. The words of each follow those of the one before. */
typedef struct {
    uint64_t *keys; /* NULL if the pool has refused */
    Word *words;
} NewRows;

static NewRows take_rows(const BuildTable *table, size_t count) {
    BuildShare *share = &table->shares[omp_get_thread_num()];
    size_t width = table->shape->width;
    uint64_t *page = slabs_take(&share->keys, round_up((1 + count) * sizeof *page, sizeof(Row)));
    Word *words = width ? slabs_take(&share->words, count * width * sizeof(Word)) : (Word *)page;
    share->hashed_rows += count;
    if (!page || !words) {
        return (NewRows){0};
    }
    LIST_ADD(
        &share->extents,
        (Extent){(uint64_t)((Row *)page - first_row(table)) & (UINT64_MAX >> 16), (uint16_t)count});
    page[0] = (uintptr_t)words;
    return (NewRows){page + 1, words};
}

static void add_hashed(const BuildTable *table, const uint64_t *keys, Vectors words,
                       const uint32_t *listed, size_t count) {
    NewRows rows = take_rows(table, count);
    if (rows.keys) {
        vector_gather((const Word *)keys, listed, count, (Word *)rows.keys);
        vectors_to_rows(words, table->shape->width, listed, count, rows.words);
    }
}

void build_table_add(BuildTable *table, const uint64_t *keys, Vectors words) {
    uint32_t listed[VECTOR_ROWS];
    size_t count = words.count;
    if (table->array.slots) {
        count = dense_index_add(&table->array, keys, words, listed);
        table->shares[omp_get_thread_num()].array_rows += words.count - count;
        count = table->shape->keeps_repeats ? count : 0;
    } else {
        vector_list_all(listed, count);
    }
    for (size_t done = 0; done < count; done += BATCH_ROWS) {
        add_hashed(table, keys, words, listed + done, min_u64(count - done, BATCH_ROWS));
    }
}

size_t build_table_batches(const BuildTable *table) {
    return table->array.slots ? divide_up(table->array.key_range, BATCH_ROWS) : table->rows.batches;
}

static void read_array(const DenseIndex *array, size_t batch, BuiltRows *read) {
    size_t end = min_u64((batch + 1) * BATCH_ROWS, array->key_range);
    size_t count = 0;
    for (size_t slot = batch * BATCH_ROWS; slot < end; slot++) {
        read->rows[count] =
            (Row){array->first_key + slot, (uintptr_t)(array->slots + slot * array->width)};
        read->entries[count] =
            read->rows[count].ref | ENTRY_MATCHED * bits_has(array->matched, slot);
        count += bits_has(array->filled, slot);
    }
    read->count = count;
}

void build_table_read(const BuildTable *table, size_t batch, BuiltRows *read) {
    heartbeat();
    if (table->array.slots) {
        read_array(&table->array, batch, read);
        return;
    }
    Batch rows = partition_read(&table->rows, batch, read->rows);
    loops->look_up(&table->hashed, rows, false, read->entries);
    read->count = rows.count;
}

static void hash_array_rows(const BuildTable *table, size_t batch) {
    const DenseIndex *array = &table->array;
    BuiltRows read;
    build_table_read(table, batch, &read);
    NewRows rows = read.count ? take_rows(table, read.count) : (NewRows){0};
    for (size_t i = 0; rows.keys && i < read.count; i++) {
        size_t slot = (rows.keys[i] = read.rows[i].key) - array->first_key;
        Word *cold = mempcpy(rows.words + i * table->shape->width, tuple_at(read.rows[i].ref),
                             array->width * sizeof(Word));
        for (size_t word = 0; word < array->cold_width; word++) {
            cold[word] = array->cold[slot * array->cold_width + word];
        }
    }
}

static void hash_rows(BuildTable *table) {
    LIST(Extent) all = {0};
    size_t rows = 0;
    for (BuildShare *share = table->shares; share < table->shares + table->threads; share++) {
        for (size_t i = 0; i < share->extents.count; i++) {
            LIST_ADD(&all, share->extents.items[i]);
        }
        rows += share->hashed_rows;
        free(share->extents.items);
        *share = (BuildShare){share->keys, .words = share->words};
    }
    table->rows = (Partition){first_row(table),
                              all.items,
                              all.count,
                              rows,
                              .has_only_keys = true,
                              .ref_step = table->shape->width * sizeof(Word)};
    table->is_far = rows * table->shape->width * sizeof(Word) > CACHED_BYTES;
    table->hashed = hash_table_borrow(table->pool, rows);
    if (table->hashed.buckets) {
        table->hashed = shared_table_of(table->hashed, &table->rows, table->shape->keeps_repeats);
    }
    if (build_table_has_runs(table) && !table->hashed.runs) {
        hash_table_give_back(&table->hashed, rows);
    }
    table->rows.batches = table->hashed.buckets ? all.count : 0;
}

void build_table_close(BuildTable *table) {
    uint64_t in_array = 0;
    uint64_t repeated = 0;
    for (BuildShare *share = table->shares; share < table->shares + table->threads; share++) {
        in_array += share->array_rows;
        repeated += share->hashed_rows;
        share->array_rows = 0;
    }
    if (table->array.slots && repeated == 0) {
        dense_index_drop_cold(&table->array, table->pool);
        table->array.is_full = in_array == table->array.key_range;
        table->is_far = table->array.key_range * table->array.width * sizeof(Word) > CACHED_BYTES;
        return;
    }
    size_t batches = build_table_batches(table);
#pragma omp parallel for if (batches > 1)
    for (size_t batch = 0; batch < batches; batch++) {
        hash_array_rows(table, batch);
    }
    dense_index_free(&table->array, table->pool);
    hash_rows(table);
}

void build_table_free(BuildTable *table) {
    dense_index_free(&table->array, table->pool);
    hash_table_give_back(&table->hashed, table->rows.rows);
    free((void *)table->rows.extents);
    table->rows = (Partition){0};
}

static size_t look_up_hashed(const HashTable *table, const uint64_t *keys, size_t count, bool marks,
                             uint64_t *entries) {
    if (!table->buckets) { /* the pool has refused them */
        memset(entries, NO_ROW, count * sizeof *entries);
        return 0;
    }
    size_t found = 0;
    for (size_t first = 0; first < count; first += BATCH_ROWS) {
        LINE_ALIGNED Row rows[BATCH_ROOM];
        Batch batch = batch_of(rows, min_u64(count - first, BATCH_ROWS));
        for (size_t i = 0; i < batch.count; i++) {
            rows[i] = (Row){keys[first + i], 1};
        }
        found += loops->look_up(table, batch, marks, entries + first);
    }

    return found;
}

size_t build_table_look_up(const BuildTable *table, const uint64_t *keys, size_t count, bool marks,
                           uint64_t *entries) {
    size_t found = table->array.slots
                       ? dense_index_look_up(&table->array, keys, count, marks, entries)
                       : look_up_hashed(&table->hashed, keys, count, marks, entries);
    /* A sample does not mark, but may meet the marks of an earlier push. */
    for (size_t i = 0; table->shape->is_marked && !marks && i < count; i++) {
        entries[i] &= ~ENTRY_MATCHED;
    }
    /* An entry that is no address is harmless to prefetch, but slow. */
    for (size_t i = 0; table->is_far && found > count / 4 && i < count; i++) {
        __builtin_prefetch(tuple_at(entries[i]), 0, 2);
    }
    return found;
}
