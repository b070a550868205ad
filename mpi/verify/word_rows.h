/* The query verifier's two containers: a list of rows, and a set of them. */
#pragma once

#include "kernels/rows/word.h"
#include "mpi/comm/cluster.h"

/* Starts zeroed, but for the width. */
typedef struct {
    size_t width;
    Word *words;
    size_t count, capacity;
} WordRows;

static inline Word *word_rows_at(const WordRows *rows, size_t number) {
    return rows->words + number * rows->width;
}

/* A new last row, not zeroed. */
Word *word_rows_add(WordRows *rows);
void word_rows_free(WordRows *rows);

/* Moves row i to ranks[i], and frees `ranks`. Collective. */
void word_rows_send_to_ranks(const Cluster *cluster, WordRows *rows, uint32_t *ranks);

/* The rank that owns a key. */
uint32_t word_key_rank(const Cluster *cluster, const Word *key, size_t width);

/* Numbers its rows in order of arrival. Starts zeroed, but for the rows' width. */
typedef struct {
    WordRows rows;
    uint64_t *slots; /* a row's number from 1, below some bits of its hash */
    size_t slot_count;
} WordRowSet;

#define NOT_IN_SET SIZE_MAX

size_t word_set_add(WordRowSet *set, const Word *row);
size_t word_set_find(const WordRowSet *set, const Word *row);
void word_set_free(WordRowSet *set);

/* A lookup misses the cache several times in turn, so those of a block of rows are prefetched
 * together. `rows` lie end to end. Gives each its likely number, or else 0, which serves only for
 * further prefetches. A set of under CACHED_KEYS rows gains nothing by it. */
enum { PREFETCHED_ROWS = 32, CACHED_KEYS = 8192 };
void word_set_prefetch(const WordRowSet *set, const Word *rows, size_t count, size_t *numbers);

/* The most that a list or a set may take once it has grown again. */
static inline uint64_t word_rows_bytes(const WordRows *rows) {
    return rows->capacity * sizeof(Word) * 3 / 2;
}

static inline uint64_t word_set_bytes(const WordRowSet *set) {
    return word_rows_bytes(&set->rows) + 2 * set->slot_count * sizeof(uint64_t);
}
