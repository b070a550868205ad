/* Each key's two hashes go to the rank that its looser hash picks, which so sees all the spellings
 * of a value. */
#include "datasets/load/gain.h"

#include "datasets/load/chunk.h"
#include "kernels/base/heartbeat.h"
#include "kernels/base/key_index.h"
#include "kernels/base/memory.h"

#include <stdlib.h>

enum { BOTH_SIDES = 1 << LEFT | 1 << RIGHT };

typedef struct {
    uint64_t stricter, looser;
} Hashes;

typedef struct {
    uint8_t sides;
    bool has_spellings, is_matched; /* more than one, and one of them on both sides */
} Meaning;

typedef struct {
    const Cluster *cluster;
    const Spool *spools;
    const KeyShape *stricter, *looser;
    Text text, scratch;
    KeyIndex spellings, meanings;
    uint8_t *spelling_sides;
    Meaning *facts;
    size_t spelling_capacity, meaning_capacity;
    uint64_t gained; /* the least looser hash that is known to gain */
} Search;

static uint64_t hash_of(Search *search, const KeyShape *shape, Side side, const SpooledRow *row) {
    search->text.length = 0;
    key_shape_spell(shape, side, row->values, &search->scratch, &search->text);
    return span_hash((Span){search->text.data, search->text.length}) >> 1;
}

static void note(Search *search, Hashes hashes, Side side) {
    size_t known = search->meanings.count;
    size_t meaning = key_index_add(&search->meanings, hashes.looser);
    bool is_new_meaning = meaning == known;
    if (is_new_meaning) {
        search->facts =
            memory_grow(search->facts, &search->meaning_capacity, known + 1, sizeof(Meaning));
        search->facts[meaning] = (Meaning){0};
    }
    Meaning *facts = &search->facts[meaning];
    known = search->spellings.count;
    size_t spelling =
        key_index_add(&search->spellings, hash_seeded(hashes.looser, hashes.stricter));
    if (spelling == known) {
        search->spelling_sides =
            memory_grow(search->spelling_sides, &search->spelling_capacity, known + 1, 1);
        search->spelling_sides[spelling] = 0;
        facts->has_spellings |= !is_new_meaning;
    }
    facts->sides |= (uint8_t)(1 << side);
    facts->is_matched |= (search->spelling_sides[spelling] |= (uint8_t)(1 << side)) == BOTH_SIDES;
}

static void deal_bundle(Search *search, Side side, Bundle bundle) {
    Text hashes = {0};
    Text ranks = {0};
    for (size_t index = 0; index < bundle.count; index++) {
        ChunkCursor cursor =
            chunk_open(&search->spools[side], search->looser->readings[side], bundle, index);
        for (SpooledRow row = {0}; chunk_next_row(&cursor, &row);) {
            if (!row.is_null) {
                Hashes both = {hash_of(search, search->stricter, side, &row),
                               hash_of(search, search->looser, side, &row)};
                uint32_t rank = hash_pick(both.looser << 1, (uint32_t)search->cluster->size);
                text_add(&hashes, &both, sizeof both);
                text_add(&ranks, &rank, sizeof rank);
            }
        }
    }
    Bytes arrived = cluster_deal(search->cluster, hashes.data, sizeof(Hashes),
                                 hashes.length / sizeof(Hashes), (const uint32_t *)ranks.data);
    for (size_t i = 0; i < arrived.size / sizeof(Hashes); i++) {
        note(search, ((const Hashes *)arrived.data)[i], side);
    }
    free(arrived.data);
    free(hashes.data);
    free(ranks.data);
    heartbeat();
}

typedef struct {
    uint64_t place, stricter;
    Shown shown;
} Example;

static void look_for_example(Search *search, Side side, ChunkCursor cursor, uint64_t avoided,
                             Example *best) {
    for (SpooledRow row = {0}; cursor.next_id < best->place && chunk_next_row(&cursor, &row);) {
        if (row.is_null || hash_of(search, search->looser, side, &row) != search->gained) {
            continue;
        }
        uint64_t stricter = hash_of(search, search->stricter, side, &row);
        uint64_t place = row.id + (stricter == avoided ? MAX_ROWS : 0);
        search->text.length = 0;
        for (size_t part = 0; place < best->place && part < cursor.facts->parts; part++) {
            text_printf(&search->text, "%s'%s'", part ? ", " : "",
                        span_shown(row.values[part].text, 50).text);
        }
        if (place < best->place) {
            *best = (Example){place, stricter, span_shown(span_of(search->text.data), 200)};
        }
    }
}

/* The side's first key with the gained meaning, preferring one that is not spelled as `avoided`.
 * Returns its stricter hash. */
static uint64_t find_example(Search *search, Side side, uint64_t avoided, Shown *shown) {
    Example own = {.place = UINT64_MAX};
    const Spool *spool = &search->spools[side];
    for (size_t i = 0; i < spool->bundle_count; i++) {
        for (size_t index = 0; index < spool->bundles[i].count; index++) {
            look_for_example(
                search, side,
                chunk_open(spool, search->looser->readings[side], spool->bundles[i], index),
                avoided, &own);
        }
        heartbeat();
    }
    Example *all = cluster_gather_all(search->cluster, &own, sizeof own).data;
    for (int rank = 0; rank < search->cluster->size; rank++) {
        own = all[rank].place < own.place ? all[rank] : own;
    }
    free(all);
    *shown = own.shown;
    return own.stricter;
}

Gain gain_find(const Cluster *cluster, const Spool spools[SIDES], const KeyShape *stricter,
               const KeyShape *looser, bool needs_loss) {
    static const uint64_t NONE = INT64_MAX;
    Search search = {cluster, spools, stricter, looser, .gained = NONE};
    for (Side side = LEFT; side < SIDES; side++) {
        uint64_t steps = spools[side].bundle_count;
        cluster_max(cluster, &steps, 1);
        for (size_t index = 0; index < steps; index++) {
            deal_bundle(&search, side,
                        index < spools[side].bundle_count ? spools[side].bundles[index]
                                                          : (Bundle){0});
        }
    }
    for (size_t at = 0; search.facts && at <= search.meanings.mask; at++) {
        KeySlot slot = search.meanings.slots[at];
        Meaning facts =
            slot.number_plus_one ? search.facts[slot.number_plus_one - 1] : (Meaning){0};
        if (facts.sides == BOTH_SIDES && facts.has_spellings && !(needs_loss && facts.is_matched)) {
            search.gained = slot.key < search.gained ? slot.key : search.gained;
        }
    }
    cluster_min(cluster, &search.gained, 1);
    Gain gain = {.found = search.gained != NONE};
    if (gain.found) {
        uint64_t left = find_example(&search, LEFT, NONE, &gain.keys[LEFT]);
        uint64_t right = find_example(&search, RIGHT, left, &gain.keys[RIGHT]);
        if (left == right) {
            find_example(&search, LEFT, right, &gain.keys[LEFT]);
        }
    }
    key_index_free(&search.spellings);
    key_index_free(&search.meanings);
    free(search.spelling_sides);
    free(search.facts);
    free(search.text.data);
    free(search.scratch.data);
    return gain;
}
