/* An open-addressing table that all threads fill at once. A slot holds where an entry ends its
 * header and some bits of its key's hash, so one compare-and-swap publishes it. */
#include "datasets/keys/dictionary.h"

#include "kernels/base/numbers.h"
#include "mpi/relation/placement.h"

#include <stdlib.h>

enum { GROUP = 512, AHEAD = 16, PLACE_BITS = 40 };
static const uint64_t PLACE_MASK = ((uint64_t)1 << PLACE_BITS) - 1;

/* An entry, stored or in a message, is this header and then the text. */
typedef struct __attribute__((packed)) {
    uint64_t key;
    uint32_t length;
} EntryHeader;

static size_t entry_bytes(Lookup lookup) {
    return lookup.text.data ? sizeof(EntryHeader) + lookup.text.length : 0;
}

static void entry_write(char *at, Lookup lookup) {
    *(EntryHeader *)at = (EntryHeader){lookup.key, (uint32_t)lookup.text.length};
    bytes_copy(at + sizeof(EntryHeader), lookup.text.data, lookup.text.length);
}

static Lookup entry_at(const char *at) {
    const EntryHeader *header = (const EntryHeader *)at;
    return (Lookup){header->key, {at + sizeof *header, header->length}};
}

static char *entry_of_slot(const Dictionary *dictionary, uint64_t slot) {
    return dictionary->entries.data + (slot & PLACE_MASK) - sizeof(EntryHeader);
}

/* The first slot from `at` on that is free, or that may hold a key with this hash. */
static size_t next_candidate(const Dictionary *dictionary, uint64_t hash, size_t at,
                             uint64_t *slot) {
    for (;; at++) {
        at &= dictionary->slot_count - 1;
        *slot = __atomic_load_n(&dictionary->slots[at], __ATOMIC_ACQUIRE);
        if (!*slot || (*slot ^ hash) <= PLACE_MASK) {
            return at;
        }
    }
}

/* The key's entry. If it has none, that has no text, and `at` is the free slot for it. */
static Lookup find_key(const Dictionary *dictionary, uint64_t key, size_t *at) {
    uint64_t hash = hash_mix(key);
    uint64_t slot = 0;
    for (*at = hash; *at = next_candidate(dictionary, hash, *at, &slot), slot; ++*at) {
        Lookup entry = entry_at(entry_of_slot(dictionary, slot));
        if (entry.key == key) {
            return entry;
        }
    }
    return (Lookup){0};
}

static inline bool are_equal(Span a, Span b) {
    return a.length == b.length && memcmp(a.data, b.data, a.length) == 0;
}

/* Moves the key on to the twin that has this text or, returning false, to the first free one. */
static bool find_text(const Dictionary *dictionary, Lookup *lookup, size_t *at) {
    for (;; lookup->key = key_twin(lookup->key)) {
        Span text = find_key(dictionary, lookup->key, at).text;
        if (!text.data || are_equal(text, lookup->text)) {
            return text.data != NULL;
        }
    }
}

static bool claim(Dictionary *dictionary, size_t at, uint64_t key, size_t place) {
    uint64_t slot = (hash_mix(key) & ~PLACE_MASK) | (place + sizeof(EntryHeader));
    return __atomic_compare_exchange_n(&dictionary->slots[at], &(uint64_t){0}, slot, false,
                                       __ATOMIC_RELEASE, __ATOMIC_RELAXED);
}

/* Returns false if the text has come meanwhile. `place` is this thread's room for the entry. */
static bool add_text(Dictionary *dictionary, Lookup *lookup, size_t place) {
    for (size_t at = 0; !find_text(dictionary, lookup, &at);) {
        entry_write(dictionary->entries.data + place, *lookup);
        if (claim(dictionary, at, lookup->key, place)) {
            return true;
        }
    }
    return false;
}

static inline void prefetch_slot(const Dictionary *dictionary, const Lookup *lookup) {
    __builtin_prefetch(&dictionary->slots[hash_mix(lookup->key) & (dictionary->slot_count - 1)], 0,
                       2);
}

/* The entry that is most likely the lookup's, or NULL. */
static inline const char *prefetch_entry(const Dictionary *dictionary, const Lookup *lookup) {
    uint64_t hash = hash_mix(lookup->key);
    uint64_t slot = 0;
    next_candidate(dictionary, hash, hash, &slot);
    const char *entry = slot ? entry_of_slot(dictionary, slot) : NULL;
    if (entry) {
        __builtin_prefetch(entry, 0, 2);
        __builtin_prefetch(entry + entry_bytes(*lookup) - 1, 0, 2);
    }
    return entry;
}

/* A lookup misses the cache twice in a row, so each miss is started some lookups ahead. Returns how
 * many texts were new. */
static size_t resolve_group(Dictionary *dictionary, Lookup *lookups, size_t count) {
    const char *likely[GROUP] = {0};
    Lookup *missing[GROUP];
    size_t missing_count = 0;
    size_t bytes = 0;
    for (size_t lead = 0; lead < count + 2 * (size_t)AHEAD; lead++) {
        if (lead < count) {
            prefetch_slot(dictionary, &lookups[lead]);
        }
        if (lead - AHEAD < count) {
            likely[lead - AHEAD] = prefetch_entry(dictionary, &lookups[lead - AHEAD]);
        }
        size_t i = lead - 2 * (size_t)AHEAD;
        if (i < count && lookups[i].text.data &&
            !(likely[i] && entry_at(likely[i]).key == lookups[i].key &&
              are_equal(entry_at(likely[i]).text, lookups[i].text)) &&
            !(likely[i] && find_text(dictionary, &lookups[i], &(size_t){0}))) {
            missing[missing_count++] = &lookups[i];
            bytes += entry_bytes(lookups[i]);
        }
    }
    size_t added = 0;
    size_t place =
        bytes ? __atomic_fetch_add(&dictionary->entries.length, bytes, __ATOMIC_RELAXED) : 0;
    for (size_t i = 0; i < missing_count; place += entry_bytes(*missing[i++])) {
        added += add_text(dictionary, missing[i], place);
    }
    return added;
}

void dictionary_reserve(Dictionary *dictionary, size_t count) {
    if (3 * count < 2 * dictionary->slot_count) {
        return;
    }
    Dictionary old = *dictionary;
    dictionary->slot_count = (size_t)1 << bits_for(2 * count + 2);
    dictionary->slots = memory_new(dictionary->slot_count, sizeof(uint64_t));
#pragma omp parallel for
    for (size_t i = 0; i < old.slot_count; i++) {
        uint64_t later = old.slots[min_u64(i + AHEAD, old.slot_count - 1)];
        __builtin_prefetch(later ? entry_of_slot(&old, later) : NULL);
        for (size_t at = 0, placed = !old.slots[i]; !placed;) {
            const char *entry = entry_of_slot(&old, old.slots[i]);
            find_key(dictionary, entry_at(entry).key, &at);
            placed = claim(dictionary, at, entry_at(entry).key, (size_t)(entry - old.entries.data));
        }
    }
    free(old.slots);
}

static void resolve_here(Dictionary *dictionary, Lookup *lookups, size_t count) {
    size_t bytes = 0;
    size_t added = 0;
#pragma omp parallel for reduction(+ : bytes)
    for (size_t i = 0; i < count; i++) {
        bytes += entry_bytes(lookups[i]);
    }
    Text *entries = &dictionary->entries;
    entries->data = memory_grow(entries->data, &entries->capacity, entries->length + bytes, 1);
    dictionary_reserve(dictionary, dictionary->count + count);
#pragma omp parallel for schedule(dynamic, 4) reduction(+ : added)
    for (size_t first = 0; first < count; first += GROUP) {
        added += resolve_group(dictionary, lookups + first, min_u64(count - first, GROUP));
    }
    dictionary->count += added;
}

static uint32_t holder_of(const Cluster *cluster, Lookup lookup) {
    return node_of_key(lookup.key, (uint32_t)cluster->size);
}

static Bytes send_lookups(const Cluster *cluster, const Lookup *lookups, size_t count,
                          size_t *sizes_from) {
    size_t *sizes = memory_new(2 * (size_t)cluster->size + 1, sizeof *sizes);
    size_t *next = sizes + cluster->size;
    for (size_t i = 0; i < count; i++) {
        sizes[holder_of(cluster, lookups[i])] += entry_bytes(lookups[i]);
    }
    for (int rank = 0; rank < cluster->size; rank++) {
        next[rank + 1] = next[rank] + sizes[rank];
    }
    char *message = memory_resize(NULL, next[cluster->size], 1);
    for (size_t i = 0; i < count; i++) {
        size_t *place = &next[holder_of(cluster, lookups[i])];
        if (lookups[i].text.data) {
            entry_write(message + *place, lookups[i]);
            *place += entry_bytes(lookups[i]);
        }
    }
    Bytes asked = cluster_shuffle(cluster, message, 1, sizes, sizes_from);
    free(message);
    free(sizes);
    return asked;
}

/* Turns `sizes` from the bytes that each rank sent into the number of keys that it gets back. */
static uint64_t *answer(Dictionary *dictionary, Bytes asked, size_t *sizes, int ranks) {
    Lookup *lookups = memory_resize(NULL, asked.size / sizeof(EntryHeader), sizeof *lookups);
    const char *at = asked.data;
    size_t count = 0;
    for (int rank = 0; rank < ranks; rank++) {
        size_t first = count;
        for (const char *end = at + sizes[rank]; at < end; at += entry_bytes(lookups[count++])) {
            lookups[count] = entry_at(at);
        }
        sizes[rank] = count - first;
    }
    resolve_here(dictionary, lookups, count);
    uint64_t *keys = memory_resize(NULL, count, sizeof *keys);
    for (size_t i = 0; i < count; i++) {
        keys[i] = lookups[i].key;
    }
    free(lookups);
    return keys;
}

void dictionary_resolve(Dictionary *dictionary, const Cluster *cluster, Lookup *lookups,
                        size_t count) {
    if (cluster->size == 1) {
        resolve_here(dictionary, lookups, count);
        return;
    }
    size_t *counts = memory_new(2 * (size_t)cluster->size, sizeof *counts);
    size_t *next = counts + cluster->size;
    Bytes asked = send_lookups(cluster, lookups, count, counts);
    uint64_t *answers = answer(dictionary, asked, counts, cluster->size);
    uint64_t *answered = cluster_shuffle(cluster, answers, sizeof *answers, counts, counts).data;
    for (int rank = 1; rank < cluster->size; rank++) {
        next[rank] = next[rank - 1] + counts[rank - 1];
    }
    for (size_t i = 0; i < count; i++) {
        if (lookups[i].text.data) {
            lookups[i].key = answered[next[holder_of(cluster, lookups[i])]++];
        }
    }
    free(answered);
    free(answers);
    free(asked.data);
    free(counts);
}

bool dictionary_find(const Dictionary *dictionary, const Cluster *cluster, Lookup *lookup) {
    bool is_here = dictionary->count && find_text(dictionary, lookup, &(size_t){0});
    uint64_t found[] = {is_here, is_here ? lookup->key : 0};
    cluster_sum(cluster, found, LENGTH(found));
    lookup->key = found[1];
    return found[0];
}

Text *dictionary_texts(const Dictionary *dictionary, const Cluster *cluster, const uint64_t *keys,
                       size_t count) {
    Text own = {0};
    for (size_t i = 0; dictionary->count && i < count; i++) {
        Span text = find_key(dictionary, keys[i], &(size_t){0}).text;
        if (text.data) {
            text_add(&own, &(EntryHeader){i, (uint32_t)text.length}, sizeof(EntryHeader));
            text_add(&own, text.data, text.length);
        }
    }
    Bytes all = cluster_gather_all(cluster, own.data, own.length);
    Text *texts = memory_new(count, sizeof *texts);
    for (size_t at = 0; at < all.size;) {
        Lookup numbered = entry_at((const char *)all.data + at);
        text_add(&texts[numbered.key], numbered.text.data, numbered.text.length);
        at += entry_bytes(numbered);
    }
    free(all.data);
    free(own.data);
    return texts;
}

size_t dictionary_bytes(const Dictionary *dictionary) {
    return dictionary->entries.length + dictionary->slot_count * sizeof(uint64_t);
}

void dictionary_free(Dictionary *dictionary) {
    free(dictionary->slots);
    free(dictionary->entries.data);
}
