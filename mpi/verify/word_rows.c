#include "mpi/verify/word_rows.h"

#include "kernels/base/heartbeat.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/verify/sum_table.h"

#include <stdlib.h>
#include <string.h>

static const uint64_t NUMBER_BITS = ((uint64_t)1 << 40) - 1;

Word *word_rows_add(WordRows *rows) {
    size_t words = (rows->count + 1) * rows->width;
    if (!rows->words || words > rows->capacity) {
        rows->words = memory_grow(rows->words, &rows->capacity, words, sizeof(Word));
    }
    return word_rows_at(rows, rows->count++);
}

void word_rows_free(WordRows *rows) {
    free(rows->words);
    *rows = (WordRows){.width = rows->width};
}

void word_rows_send_to_ranks(const Cluster *cluster, WordRows *rows, uint32_t *ranks) {
    if (cluster->size > 1) {
        Bytes arrived = cluster_send_to_ranks(cluster, rows->words, rows->width * sizeof(Word),
                                              rows->count, ranks);
        free(rows->words);
        size_t words = arrived.size / sizeof(Word);
        *rows = (WordRows){rows->width, arrived.data, words / rows->width, words};
    }
    free(ranks);
}

static uint64_t hash_of(const Word *row, size_t width) {
    uint64_t hash = 0;
    for (size_t i = 0; i < width; i++) {
        hash = sum_table_hash(hash + (uint64_t)row[i] + 1);
    }
    return hash;
}

uint32_t word_key_rank(const Cluster *cluster, const Word *key, size_t width) {
    return cluster->size > 1
               ? (uint32_t)(sum_table_hash(hash_of(key, width)) % (uint64_t)cluster->size)
               : 0;
}

static bool are_equal(const Word *a, const Word *b, size_t width) {
    size_t same = 0;
    while (same < width && a[same] == b[same]) {
        same++;
    }
    return same == width;
}

/* The slot that has the row, or else the free one where it belongs. */
static uint64_t *slot_of(const WordRowSet *set, const Word *row, uint64_t hash) {
    for (size_t at = hash;; at++) {
        uint64_t *slot = &set->slots[at & (set->slot_count - 1)];
        if (!*slot || ((*slot ^ hash) <= NUMBER_BITS &&
                       are_equal(word_rows_at(&set->rows, (*slot & NUMBER_BITS) - 1), row,
                                 set->rows.width))) {
            return slot;
        }
    }
}

static void grow(WordRowSet *set) {
    free(set->slots);
    set->slot_count = set->slot_count ? 2 * set->slot_count : 4096;
    set->slots = memory_new(set->slot_count, sizeof *set->slots);
    for (size_t number = 0; number < set->rows.count; number++) {
        const Word *row = word_rows_at(&set->rows, number);
        uint64_t hash = hash_of(row, set->rows.width);
        if (number + PREFETCHED_ROWS < set->rows.count) {
            uint64_t later = hash_of(row + PREFETCHED_ROWS * set->rows.width, set->rows.width);
            __builtin_prefetch(&set->slots[later & (set->slot_count - 1)]);
        }
        *slot_of(set, row, hash) = (hash & ~NUMBER_BITS) | (number + 1);
        heartbeat();
    }
}

size_t word_set_add(WordRowSet *set, const Word *row) {
    if (2 * set->rows.count >= set->slot_count) {
        grow(set);
    }
    uint64_t hash = hash_of(row, set->rows.width);
    uint64_t *slot = slot_of(set, row, hash);
    if (!*slot) {
        Word *added = word_rows_add(&set->rows);
        for (size_t i = 0; i < set->rows.width; i++) {
            added[i] = row[i];
        }
        *slot = (hash & ~NUMBER_BITS) | set->rows.count;
    }
    return (*slot & NUMBER_BITS) - 1;
}

size_t word_set_find(const WordRowSet *set, const Word *row) {
    return set->slots ? (*slot_of(set, row, hash_of(row, set->rows.width)) & NUMBER_BITS) - 1
                      : NOT_IN_SET;
}

void word_set_prefetch(const WordRowSet *set, const Word *rows, size_t count, size_t *numbers) {
    uint64_t hashes[PREFETCHED_ROWS];
    size_t mask = set->slot_count - 1;
    memset(numbers, 0, count * sizeof *numbers);
    for (size_t i = 0; set->slots && i < count; i++) {
        hashes[i] = hash_of(rows + i * set->rows.width, set->rows.width);
        __builtin_prefetch(&set->slots[hashes[i] & mask]);
    }
    for (size_t i = 0; set->rows.count && set->slots && i < count; i++) {
        size_t at = hashes[i];
        while (set->slots[at & mask] && (set->slots[at & mask] ^ hashes[i]) > NUMBER_BITS) {
            at++;
        }
        numbers[i] = max_u64(set->slots[at & mask] & NUMBER_BITS, 1) - 1;
        __builtin_prefetch(word_rows_at(&set->rows, numbers[i]));
    }
}

void word_set_free(WordRowSet *set) {
    word_rows_free(&set->rows);
    free(set->slots);
    *set = (WordRowSet){.rows = set->rows};
}
