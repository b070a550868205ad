/* Two samples would seldom hold the same rare key, so one table is sampled and all of the other is
 * looked up in the sample. */
#include "mpi/plan/sampling/sample.h"

#include "kernels/base/key_index.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "kernels/join/hash_table.h"
#include "kernels/simd/loops.h"

#include <stdlib.h>

static void mark_keys(void *table, Batch batch) {
    LINE_ALIGNED uint64_t entries[BATCH_ROOM];
    loops->look_up(table, batch, true, entries);
}

/* Whether `other` has each key, on any rank. The caller frees the answers. */
static uint64_t *find_keys(const Cluster *cluster, const uint64_t *keys, size_t count,
                           const Table *other) {
    HashTable table = hash_table_of_keys(keys, count);
    table_scan(other, (RowConsumer){mark_keys, &table});
    uint64_t *found = memory_new(count, sizeof *found);
    for (size_t i = 0; i < count; i++) {
        LINE_ALIGNED uint64_t entries[BATCH_ROOM];
        loops->look_up(&table, batch_of(&(Row){keys[i], 1}, 1), false, entries);
        found[i] = (entries[0] & ENTRY_MATCHED) != 0;
    }
    cluster_or(cluster, found, count);
    hash_table_free(&table);
    return found;
}

static uint64_t *find_modelled_keys(const KeyIndex *keys, const Table *other) {
    uint64_t *found = memory_new(keys->count, sizeof *found);
    other->model->count(other, keys, found);
    return found;
}

double overlap_measure(const Cluster *cluster, const Table *table, uint64_t keyed_rows,
                       const Table *other, const SamplingSpec *sampling) {
    Sample sample = {0};
    sample_draw(&sample, table, LEFT, max_u64(keyed_rows / sampling->samples_per_node, 1),
                sampling->seed, 0);
    Bytes all = cluster_gather_all(cluster, sample.draws, sample.count * sizeof(Draw));
    const Draw *draws = all.data;
    size_t count = all.size / sizeof(Draw);
    KeyIndex index = {0};
    uint64_t *keys = memory_new(count, sizeof *keys);
    for (size_t i = 0; i < count; i++) {
        keys[key_index_add(&index, draws[i].key)] = draws[i].key;
    }
    uint64_t *found = other->model ? find_modelled_keys(&index, other)
                                   : find_keys(cluster, keys, index.count, other);
    double hits = 0;
    double matching = 0;
    for (size_t i = 0; i < count; i++) {
        hits += draws[i].hits;
        matching += found[key_index_find(&index, draws[i].key)] ? draws[i].hits : 0;
    }
    free(found);
    free(keys);
    key_index_free(&index);
    free(all.data);
    free(sample.draws);
    return hits > 0 ? matching / hits : 0;
}
