/* Lets the real recount read a modelled table. */
#include "mpi/predict/modelled/storage.h"

#include "mpi/predict/modelled/modelled_table.h"

/* The keys of a class are not known, so its rows count evenly in all buckets, even those of a
 * listed key. Routing later spreads them evenly too, as if the plan had measured their random
 * variation and corrected it. */
static void count_buckets(const Table *table, const KeyIndex *keys, uint64_t *key_rows,
                          uint64_t *bucket_rows) {
    const ModelledTable *model = modelled_table_of(table);
    uint32_t buckets = table->nodes * BUCKETS_PER_NODE;
    uint64_t class_rows = model->keyed_rows;
    for (const KeyEntry *entry = model->items; entry < model->items + model->count; entry++) {
        size_t number = key_index_find(keys, entry->key);
        *(number == KEY_ABSENT ? &bucket_rows[bucket_of_key(entry->key, table->nodes)]
                               : &key_rows[number]) += entry->rows;
        class_rows -= entry->rows;
    }
    for (uint32_t bucket = 0; bucket < buckets; bucket++) {
        bucket_rows[bucket] += class_rows / buckets;
    }
}

static void draw_from(Rng *rng, uint64_t *rows, size_t count, uint64_t stride) {
    for (size_t i = 0; stride > 1 && i < count; i++) {
        rows[i] = rng_binomial(rng, rows[i], 1 / (double)stride);
    }
}

void modelled_recount(const Table *table, const KeyIndex *keys, uint64_t stride, uint64_t *key_hits,
                      uint64_t *bucket_hits) {
    const ModelledTable *model = modelled_table_of(table);
    Rng rng = rng_open(hash_seeded(model->seed, model->side), RNG_FOR_COUNTS);
    if (bucket_hits) {
        count_buckets(table, keys, key_hits, bucket_hits);
        draw_from(&rng, bucket_hits, (size_t)table->nodes * BUCKETS_PER_NODE, stride);
    } else {
        table->model->count(table, keys, key_hits);
    }
    draw_from(&rng, key_hits, keys->count, stride);
}
