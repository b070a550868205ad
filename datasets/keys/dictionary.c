#include "datasets/keys/dictionary.h"

#include "kernels/base/memory.h"

#include <stdlib.h>
#include <string.h>

/* An entry, stored or in a message, is this header and then the text. */
typedef struct __attribute__((packed)) {
    uint64_t id;
    uint32_t length;
} Header;

typedef struct {
    uint64_t id;
    Span text;
    const char *end;
} Entry;

static void entry_add(Text *entries, uint64_t id, Span text) {
    Header header = {id, (uint32_t)text.length};
    text_add(entries, &header, sizeof header);
    text_add(entries, text.data, text.length);
}

static Entry entry_at(const char *start) {
    Header header;
    memcpy(&header, start, sizeof header);
    return (Entry){
        header.id, {start + sizeof header, header.length}, start + sizeof header + header.length};
}

void lookups_add(Lookups *lookups, const Cluster *cluster, Span text, uint64_t id_if_new) {
    if (!lookups->by_rank) {
        lookups->by_rank = memory_new((size_t)cluster->size, sizeof(Text));
    }
    uint32_t rank = cluster->size == 1 ? 0 : hash_pick(span_hash(text), (uint32_t)cluster->size);
    lookups->ranks =
        memory_grow(lookups->ranks, &lookups->capacity, lookups->count + 1, sizeof rank);
    lookups->ranks[lookups->count++] = rank;
    entry_add(&lookups->by_rank[rank], id_if_new, text);
}

/* The text's id, or 0. If another text has its hash, the hashes after it are tried in turn, and
 * `hash` is left at the first free one. */
static uint64_t find_own(const Dictionary *dictionary, Span text, uint64_t *hash) {
    for (size_t number = 0; (number = key_index_find(&dictionary->index, *hash)) != KEY_ABSENT;
         ++*hash) {
        Entry entry = entry_at(dictionary->entries.data + dictionary->starts[number]);
        if (entry.text.length == text.length &&
            memcmp(entry.text.data, text.data, text.length) == 0) {
            return entry.id;
        }
    }
    return 0;
}

static uint64_t find_or_add(Dictionary *dictionary, Entry asked, uint64_t hash) {
    uint64_t id = find_own(dictionary, asked.text, &hash);
    if (id) {
        return id;
    }
    size_t number = key_index_add(&dictionary->index, hash);
    dictionary->starts =
        memory_grow(dictionary->starts, &dictionary->capacity, number + 1, sizeof(size_t));
    dictionary->starts[number] = dictionary->entries.length;
    entry_add(&dictionary->entries, asked.id, asked.text);
    return asked.id;
}

/* A lookup misses the cache three times in a row; taking a batch through each miss together hides
 * all but one batch's worth. */
static size_t answer_batch(Dictionary *dictionary, const char **at, const char *end,
                           uint64_t *ids) {
    enum { BATCH = 32 };
    Entry asked[BATCH];
    uint64_t hashes[BATCH];
    size_t numbers[BATCH];
    size_t count = 0;
    key_index_reserve(&dictionary->index, dictionary->index.count + BATCH);
    for (; count < BATCH && *at < end; *at = asked[count++].end) {
        asked[count] = entry_at(*at);
        hashes[count] = span_hash(asked[count].text);
        key_index_prefetch(&dictionary->index, hashes[count]);
    }
    for (size_t i = 0; i < count; i++) {
        numbers[i] = key_index_find(&dictionary->index, hashes[i]);
        __builtin_prefetch(numbers[i] == KEY_ABSENT ? NULL : &dictionary->starts[numbers[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(numbers[i] == KEY_ABSENT
                               ? NULL
                               : dictionary->entries.data + dictionary->starts[numbers[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        ids[i] = find_or_add(dictionary, asked[i], hashes[i]);
    }
    return count;
}

/* Turns `sizes` from the bytes that each rank sent into the number of ids that it gets back. */
static uint64_t *answer(Dictionary *dictionary, Bytes asked, size_t *sizes, int ranks) {
    uint64_t *ids = memory_resize(NULL, asked.size / sizeof(Header), sizeof *ids);
    const char *at = asked.data;
    size_t count = 0;
    for (int rank = 0; rank < ranks; rank++) {
        size_t first = count;
        for (const char *end = at + sizes[rank]; at < end;) {
            count += answer_batch(dictionary, &at, end, ids + count);
        }
        sizes[rank] = count - first;
    }
    return ids;
}

static Bytes send_lookups(const Cluster *cluster, Lookups *lookups, size_t *sizes_from) {
    size_t *sizes = memory_new((size_t)cluster->size, sizeof *sizes);
    Text all = {0};
    for (int rank = 0; lookups->by_rank && rank < cluster->size; rank++) {
        sizes[rank] = lookups->by_rank[rank].length;
        text_add(&all, lookups->by_rank[rank].data, sizes[rank]);
        free(lookups->by_rank[rank].data);
    }
    Bytes asked = cluster_shuffle(cluster, all.data, 1, sizes, sizes_from);
    free(all.data);
    free(sizes);
    return asked;
}

uint64_t *dictionary_resolve(Dictionary *dictionary, const Cluster *cluster, Lookups *lookups) {
    size_t *counts = memory_new(2 * (size_t)cluster->size, sizeof *counts);
    size_t *next = counts + cluster->size;
    Bytes asked = send_lookups(cluster, lookups, counts);
    uint64_t *answers = answer(dictionary, asked, counts, cluster->size);
    uint64_t *answered = cluster_shuffle(cluster, answers, sizeof *answers, counts, counts).data;
    for (int rank = 1; rank < cluster->size; rank++) {
        next[rank] = next[rank - 1] + counts[rank - 1];
    }
    uint64_t *ids = memory_resize(NULL, lookups->count, sizeof *ids);
    for (size_t i = 0; i < lookups->count; i++) {
        ids[i] = answered[next[lookups->ranks[i]]++];
    }
    free(answered);
    free(answers);
    free(asked.data);
    free(counts);
    free(lookups->by_rank);
    free(lookups->ranks);
    *lookups = (Lookups){0};
    return ids;
}

Text *dictionary_texts(const Dictionary *dictionary, const Cluster *cluster, const uint64_t *ids,
                       size_t count) {
    KeyIndex wanted = {0};
    for (size_t i = 0; i < count; i++) {
        key_index_add(&wanted, ids[i]);
    }
    Text own = {0};
    for (size_t number = 0; count && number < dictionary->index.count; number++) {
        Entry entry = entry_at(dictionary->entries.data + dictionary->starts[number]);
        if (key_index_find(&wanted, entry.id) != KEY_ABSENT) {
            entry_add(&own, entry.id, entry.text);
        }
    }
    Bytes all = cluster_gather_all(cluster, own.data, own.length);
    Text *texts = memory_new(count, sizeof *texts);
    for (const char *at = all.data; at < (const char *)all.data + all.size; at = entry_at(at).end) {
        Entry entry = entry_at(at);
        text_add(&texts[key_index_find(&wanted, entry.id)], entry.text.data, entry.text.length);
    }
    free(all.data);
    free(own.data);
    key_index_free(&wanted);
    return texts;
}

uint64_t dictionary_find(const Dictionary *dictionary, const Cluster *cluster, Span text) {
    uint64_t hash = span_hash(text);
    uint64_t id = find_own(dictionary, text, &hash);
    cluster_max(cluster, &id, 1);
    return id;
}

size_t dictionary_bytes(const Dictionary *dictionary) {
    return dictionary->entries.length + dictionary->index.count * sizeof(size_t) +
           dictionary->index.mask * sizeof(KeySlot);
}

void dictionary_free(Dictionary *dictionary) {
    key_index_free(&dictionary->index);
    free(dictionary->starts);
    free(dictionary->entries.data);
}
