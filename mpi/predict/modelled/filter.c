/* A single heavy key that gets through may decide a node's load, so the real filter is built where
 * that is quick. */
#include "mpi/predict/modelled/filter.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <math.h>

/* Finer than bloom_false_share, which is for planning: words differ in how many keys they have, and
 * a key's four bits may coincide. */
static double share_of_strays(double keys, uint32_t words) {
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

static double keys_in_classes(const Piles *piles) {
    double keys = 0;
    for (size_t i = 0; i < piles->class_count; i++) {
        keys +=
            (double)piles->classes[i].keys * key_class_presence(&piles->classes[i], piles->side);
    }
    return keys;
}

static void add_piles(const Bloom *bloom, const Piles *piles) {
    for (const Pile *pile = piles->items; pile < piles->items + piles->count; pile++) {
        bloom_add(bloom, batch_of(&(Row){pile->key, 1}, pile->rows > 0));
    }
}

static void add_every_row(const Bloom *bloom, const Piles *piles, uint64_t count) {
#pragma omp parallel for
    for (uint64_t done = 0; done < count; done += BATCH_ROWS) {
        LINE_ALIGNED Row rows[BATCH_ROOM] = {0};
        size_t keyed = 0;
        for (uint64_t id = done + 1; id <= min_u64(done + BATCH_ROWS, count); id++) {
            keyed += piles->source.key(piles->source.context, piles->side, id, &rows[keyed].key);
        }
        bloom_add(bloom, batch_of(rows, keyed));
    }
}

PileFilter pile_filter_of(const Table *table, uint32_t words) {
    enum { HEAVY_PER_SHARE = 50, LEAST_HEAVY_ROWS = 1000 };
    const Piles *piles = piles_of(table);
    PileFilter filter = {.strays = 1,
                         .seed = piles->seed,
                         .heavy_rows = max_u64(table->total_rows / table->nodes / HEAVY_PER_SHARE,
                                               LEAST_HEAVY_ROWS)};
    if (words == 0) {
        return filter;
    }
    double unlisted = keys_in_classes(piles);
    double keys = unlisted;
    for (const Pile *pile = piles->items; pile < piles->items + piles->count; pile++) {
        keys += pile->rows > 0;
    }
    filter.strays = share_of_strays(keys, words);
    if ((unlisted == 0 && !piles->has_made_up_keys) || piles_can_scan(table)) {
        filter.bloom = (Bloom){memory_new(words, sizeof(uint64_t)), words};
        add_piles(&filter.bloom, piles);
        add_every_row(&filter.bloom, piles, unlisted > 0 ? table->total_rows : 0);
    }
    return filter;
}

void pile_filter_test(const PileFilter *filter, const Pile *piles, Batch keys, uint64_t *lacking) {
    if (filter->bloom.words) {
        bloom_test(&filter->bloom, keys, lacking);
        return;
    }
    for (size_t i = 0; i < keys.count; i++) {
        double draw = piles[i].rows > filter->heavy_rows
                          ? 0.5
                          : luck_fraction(hash_seeded(filter->seed, piles[i].key));
        lacking[i] = !piles[i].partners && draw >= filter->strays;
    }
}
