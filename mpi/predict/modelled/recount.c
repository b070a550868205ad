#include "mpi/predict/modelled/recount.h"

#include "mpi/predict/modelled/modelled_table.h"

/* A class's keys have no buckets, so its rows count evenly in all, even those of a listed key. The
 * model then deals them as evenly, as if the plan had seen their luck and made up for it. */
static void count_buckets(const Table *table, const KeyIndex *keys, uint64_t *key_rows,
                          uint64_t *bucket_rows) {
    const Piles *piles = piles_of(table);
    uint32_t buckets = table->nodes * BUCKETS_PER_NODE;
    uint64_t class_rows = piles->keyed_rows;
    for (const Pile *pile = piles->items; pile < piles->items + piles->count; pile++) {
        size_t number = key_index_find(keys, pile->key);
        *(number == KEY_ABSENT ? &bucket_rows[bucket_of_key(pile->key, table->nodes)]
                               : &key_rows[number]) += pile->rows;
        class_rows -= pile->rows;
    }
    for (uint32_t bucket = 0; bucket < buckets; bucket++) {
        bucket_rows[bucket] += class_rows / buckets;
    }
}

static void draw_from(Luck *luck, uint64_t *rows, size_t count, uint64_t stride) {
    for (size_t i = 0; stride > 1 && i < count; i++) {
        rows[i] = luck_count(luck, rows[i], 1 / (double)stride);
    }
}

void pile_recount(const Table *table, const KeyIndex *keys, uint64_t stride, uint64_t *key_hits,
                  uint64_t *bucket_hits) {
    const Piles *piles = piles_of(table);
    Luck luck = luck_open(hash_seeded(piles->seed, piles->side), LUCK_OF_COUNTS);
    if (bucket_hits) {
        count_buckets(table, keys, key_hits, bucket_hits);
        draw_from(&luck, bucket_hits, (size_t)table->nodes * BUCKETS_PER_NODE, stride);
    } else {
        table->model->count(table, keys, key_hits);
    }
    draw_from(&luck, key_hits, keys->count, stride);
}
