/* One frequent key that passes the filter may decide a node's load, so the real Bloom filter is
 * built whenever that is cheap. */
#include "mpi/predict/modelled/routing.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <math.h>

/* More exact than bloom_false_share, which is for planning: the number of keys per word varies,
 * and a key's four bits may coincide. */
static double false_positive_rate(double keys, uint32_t words) {
    enum { SATURATED = 200 };
    double mean = keys / words;
    double share = 0;
    double chance = exp(-mean);
    for (int count = 1; count < 2 * SATURATED; count++) {
        chance *= mean / count;
        double set = 1 - pow(63.0 / 64, 4 * count);
        share += chance * pow(set, 4);
    }
    return mean < SATURATED ? share : 1;
}

static double keys_in_classes(const ModelledTable *model) {
    double keys = 0;
    for (size_t i = 0; i < model->class_count; i++) {
        keys +=
            (double)model->classes[i].keys * key_class_presence(&model->classes[i], model->side);
    }
    return keys;
}

static void add_entries(const Bloom *bloom, const ModelledTable *model) {
    for (const KeyEntry *entry = model->items; entry < model->items + model->count; entry++) {
        bloom_add(bloom, batch_of(&(Row){entry->key, 1}, entry->rows > 0));
    }
}

static void add_every_row(const Bloom *bloom, const ModelledTable *model, uint64_t count) {
#pragma omp parallel for
    for (uint64_t done = 0; done < count; done += BATCH_ROWS) {
        LINE_ALIGNED Row rows[BATCH_ROOM] = {0};
        size_t keyed = 0;
        for (uint64_t id = done + 1; id <= min_u64(done + BATCH_ROWS, count); id++) {
            keyed += model->source.key(model->source.context, model->side, id, &rows[keyed].key);
        }
        bloom_add(bloom, batch_of(rows, keyed));
    }
}

ModelledFilter modelled_filter_of(const Table *table, uint32_t words) {
    enum { HEAVY_PER_SHARE = 50, LEAST_HEAVY_ROWS = 1000 };
    const ModelledTable *model = modelled_table_of(table);
    ModelledFilter filter = {
        .false_positives = 1,
        .seed = model->seed,
        .heavy_rows =
            max_u64(table->total_rows / table->nodes / HEAVY_PER_SHARE, LEAST_HEAVY_ROWS)};
    if (words == 0) {
        return filter;
    }
    double unlisted = keys_in_classes(model);
    double keys = unlisted;
    for (const KeyEntry *entry = model->items; entry < model->items + model->count; entry++) {
        keys += entry->rows > 0;
    }
    filter.false_positives = false_positive_rate(keys, words);
    if ((unlisted == 0 && !model->has_synthetic_keys) || modelled_table_can_scan(table)) {
        filter.bloom = (Bloom){memory_new(words, sizeof(uint64_t)), words};
        add_entries(&filter.bloom, model);
        add_every_row(&filter.bloom, model, unlisted > 0 ? table->total_rows : 0);
    }
    return filter;
}

void modelled_filter_test(const ModelledFilter *filter, const KeyEntry *entries, Batch keys,
                          uint64_t *lacking) {
    if (filter->bloom.words) {
        bloom_test(&filter->bloom, keys, lacking);
        return;
    }
    for (size_t i = 0; i < keys.count; i++) {
        double draw = entries[i].rows > filter->heavy_rows
                          ? 0.5
                          : rng_fraction_of(hash_seeded(filter->seed, entries[i].key));
        lacking[i] = !entries[i].partners && draw >= filter->false_positives;
    }
}
