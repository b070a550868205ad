/* Each key's two hashes go to the rank that its looser hash picks, which so sees all the spellings
 * of a value. */
#include "datasets/load/steps.h"

#include "datasets/load/chunk.h"
#include "kernels/base/heartbeat.h"
#include "kernels/base/key_index.h"
#include "kernels/base/memory.h"

#include <stdlib.h>

enum { BOTH_SIDES = 1 << LEFT | 1 << RIGHT };

typedef struct {
    uint64_t stricter, looser;
} HashPair;

typedef struct {
    uint8_t sides;
    bool has_spellings, is_matched; /* more than one, and one of them on both sides */
} CanonicalKey;

typedef struct {
    const Cluster *cluster;
    const Spool *spools;
    const KeyShape *stricter, *looser;
    Text text, scratch;
    KeyIndex spellings, meanings;
    LIST(uint8_t) spelling_sides; /* these two by the numbers that those indexes give */
    LIST(CanonicalKey) facts;
    uint64_t extra_key; /* the least looser hash that is known to gain */
} MatchSearch;

static uint64_t hash_of(MatchSearch *search, const KeyShape *shape, Side side,
                        const SpooledRow *row) {
    search->text.length = 0;
    key_shape_spell(shape, side, row->values, &search->scratch, &search->text);
    return span_hash((Span){search->text.data, search->text.length}) >> 1;
}

static void note(MatchSearch *search, HashPair hashes, Side side) {
    size_t known = search->meanings.count;
    size_t meaning = key_index_add(&search->meanings, hashes.looser);
    bool is_new_meaning = meaning == known;
    if (is_new_meaning) {
        LIST_ADD(&search->facts, (CanonicalKey){0});
    }
    CanonicalKey *facts = &search->facts.items[meaning];
    known = search->spellings.count;
    size_t spelling =
        key_index_add(&search->spellings, hash_seeded(hashes.looser, hashes.stricter));
    if (spelling == known) {
        LIST_ADD(&search->spelling_sides, 0);
        facts->has_spellings |= !is_new_meaning;
    }
    facts->sides |= (uint8_t)(1 << side);
    facts->is_matched |=
        (search->spelling_sides.items[spelling] |= (uint8_t)(1 << side)) == BOTH_SIDES;
}

static void deal_group(MatchSearch *search, Side side, ChunkGroup group) {
    Text hashes = {0};
    Text ranks = {0};
    for (size_t index = 0; index < group.count; index++) {
        ChunkCursor cursor =
            chunk_open(&search->spools[side], search->looser->readings[side], group, index);
        for (SpooledRow row = {0}; chunk_next_row(&cursor, &row);) {
            if (!row.is_null) {
                HashPair both = {hash_of(search, search->stricter, side, &row),
                                 hash_of(search, search->looser, side, &row)};
                uint32_t rank = hash_pick(both.looser << 1, (uint32_t)search->cluster->size);
                text_add(&hashes, &both, sizeof both);
                text_add(&ranks, &rank, sizeof rank);
            }
        }
    }
    Bytes arrived =
        cluster_send_to_ranks(search->cluster, hashes.data, sizeof(HashPair),
                              hashes.length / sizeof(HashPair), (const uint32_t *)ranks.data);
    for (size_t i = 0; i < arrived.size / sizeof(HashPair); i++) {
        note(search, ((const HashPair *)arrived.data)[i], side);
    }
    free(arrived.data);
    free(hashes.data);
    free(ranks.data);
    heartbeat();
}

typedef struct {
    uint64_t place, stricter;
    DisplayText shown;
} ExampleKey;

static void look_for_example(MatchSearch *search, Side side, ChunkCursor cursor, uint64_t avoided,
                             ExampleKey *best) {
    for (SpooledRow row = {0}; cursor.next_id < best->place && chunk_next_row(&cursor, &row);) {
        if (row.is_null || hash_of(search, search->looser, side, &row) != search->extra_key) {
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
            *best = (ExampleKey){place, stricter, span_shown(span_of(search->text.data), 200)};
        }
    }
}

/* The side's first key with the gained meaning, preferring one that is not spelled as `avoided`.
 * Returns its stricter hash. */
static uint64_t find_example(MatchSearch *search, Side side, uint64_t avoided, DisplayText *shown) {
    ExampleKey own = {.place = UINT64_MAX};
    const Spool *spool = &search->spools[side];
    for (size_t i = 0; i < spool->groups.count; i++) {
        for (size_t index = 0; index < spool->groups.items[i].count; index++) {
            look_for_example(
                search, side,
                chunk_open(spool, search->looser->readings[side], spool->groups.items[i], index),
                avoided, &own);
        }
        heartbeat();
    }
    ExampleKey *all = cluster_gather_all(search->cluster, &own, sizeof own).data;
    for (int rank = 0; rank < search->cluster->size; rank++) {
        own = all[rank].place < own.place ? all[rank] : own;
    }
    free(all);
    *shown = own.shown;
    return own.stricter;
}

ExtraMatch extra_match_find(const Cluster *cluster, const Spool spools[SIDES],
                            const KeyShape *stricter, const KeyShape *looser, bool needs_loss) {
    static const uint64_t NONE = INT64_MAX;
    MatchSearch search = {cluster, spools, stricter, looser, .extra_key = NONE};
    for (Side side = LEFT; side < SIDES; side++) {
        uint64_t steps = spools[side].groups.count;
        cluster_max(cluster, &steps, 1);
        for (size_t index = 0; index < steps; index++) {
            deal_group(&search, side,
                       index < spools[side].groups.count ? spools[side].groups.items[index]
                                                         : (ChunkGroup){0});
        }
    }
    for (size_t at = 0; search.facts.items && at <= search.meanings.mask; at++) {
        KeySlot slot = search.meanings.slots[at];
        CanonicalKey facts =
            slot.number_plus_one ? search.facts.items[slot.number_plus_one - 1] : (CanonicalKey){0};
        if (facts.sides == BOTH_SIDES && facts.has_spellings && !(needs_loss && facts.is_matched)) {
            search.extra_key = slot.key < search.extra_key ? slot.key : search.extra_key;
        }
    }
    cluster_min(cluster, &search.extra_key, 1);
    ExtraMatch extra = {.found = search.extra_key != NONE};
    if (extra.found) {
        uint64_t left = find_example(&search, LEFT, NONE, &extra.keys[LEFT]);
        uint64_t right = find_example(&search, RIGHT, left, &extra.keys[RIGHT]);
        if (left == right) {
            find_example(&search, LEFT, right, &extra.keys[LEFT]);
        }
    }
    key_index_free(&search.spellings);
    key_index_free(&search.meanings);
    free(search.spelling_sides.items);
    free(search.facts.items);
    free(search.text.data);
    free(search.scratch.data);
    return extra;
}
