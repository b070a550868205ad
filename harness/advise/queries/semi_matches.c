/* A semi or anti join stops at a row's first partner, so its record does not say how many of the
 * right rows have one. A key filter gains by dropping the others. */
#include "harness/advise/queries/query_facts.h"

#include "kernels/base/key_index.h"

#include <stdlib.h>

/* Of a larger table, the keys would be too many for a filter. */
enum { MOST_LEFT_ROWS = 1 << 20 };

static uint64_t key_of_row(const BaseTable *table, const BaseShard *shard, size_t row,
                           const Columns *key) {
    uint64_t hash = 0;
    for (size_t part = 0; part < key->count; part++) {
        Word word = shard->columns[columns_find(&table->scan.columns, key->items[part])][row];
        if (word == NULL_WORD) {
            return NULL_KEY;
        }
        hash = hash_seeded(hash, (uint64_t)word);
    }
    return hash;
}

/* Collective. */
static KeyIndex gather_keys(const Cluster *cluster, const BaseTable *table, const Columns *key) {
    Counts own = {0};
    for (const BaseShard *shard = table->shards; shard < table->shards + table->shard_count;
         shard++) {
        for (size_t row = 0; row < shard->rows; row++) {
            LIST_ADD(&own, key_of_row(table, shard, row, key));
        }
    }
    Bytes all = cluster_gather_all(cluster, own.items, own.count * sizeof(uint64_t));
    KeyIndex keys = {0};
    for (size_t i = 0; i < all.size / sizeof(uint64_t); i++) {
        key_index_add(&keys, ((const uint64_t *)all.data)[i]);
    }
    free(all.data);
    free(own.items);
    return keys;
}

static bool has_stored_rows(const Fragment *fragment, size_t number) {
    const BaseTable *table = &fragment->tables[number];
    return table->shards && !table->distribution && table->scan.storage != STORED_REPLICATED;
}

double semi_join_matches(const Cluster *cluster, const Fragment *fragment, size_t number) {
    const Operator *op = &fragment->query->operators[number];
    const BaseTable *left = &fragment->tables[op->inputs[LEFT]],
                    *right = &fragment->tables[op->inputs[RIGHT]];
    if (op->kind != OPERATOR_JOIN || join_emits_pairs(&op->join) ||
        left->total_rows > MOST_LEFT_ROWS || !has_stored_rows(fragment, op->inputs[LEFT]) ||
        !has_stored_rows(fragment, op->inputs[RIGHT])) {
        return -1;
    }
    const Columns keys[] = {revision_key_columns(&op->join, LEFT),
                            revision_key_columns(&op->join, RIGHT)};
    KeyIndex sought = gather_keys(cluster, left, &keys[LEFT]);
    uint64_t matches = 0;
    for (const BaseShard *shard = right->shards; shard < right->shards + right->shard_count;
         shard++) {
        for (size_t row = 0; row < shard->rows; row++) {
            uint64_t key = key_of_row(right, shard, row, &keys[RIGHT]);
            matches += key != NULL_KEY && key_index_find(&sought, key) != KEY_ABSENT;
        }
    }
    key_index_free(&sought);
    cluster_sum(cluster, &matches, 1);
    return (double)matches;
}
