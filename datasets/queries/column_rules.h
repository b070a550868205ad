/* How a built-in table's column gets its words, one by one and in sum. A query only declares its
 * columns, so its rows and its modelled frequencies cannot disagree. */
#pragma once

#include "datasets/generate/zipf.h"
#include "kernels/base/hash.h"
#include "mpi/predict/modelled/frequencies.h"

/* What a column's words are drawn from. */
typedef struct {
    uint64_t seed, draw; /* columns with the same draw get the same random numbers */
    Word first;
    uint64_t count;      /* of possible words, from `first` on */
    uint64_t table_rows; /* of its own table */
    Zipf zipf;           /* over `count` ranks */
} ColumnDomain;

typedef struct {
    /* Of the row with this number, from 0. */
    Word (*word)(const ColumnDomain *domain, uint64_t number);
    /* The share of the rows that are expected to have one of the `places` most frequent words. NULL
     * if the column is unique, or if a model has no need of it. */
    double (*share_up_to)(const ColumnDomain *domain, uint64_t places);
    uint64_t uneven_places; /* past these, all words are equally frequent */
    bool is_unique;         /* a model takes its words for the numbers from 1 */
} ColumnRule;

/* A row's number, from 1; any word of the domain; Zipf keys with exponent 1; and keys of which five
 * have a quarter of the rows. Under the last rule, a row that is itself one of its table's five hot
 * keys refers to a hot key too. */
extern const ColumnRule serial_column, uniform_column, zipf_column, hot_column, hot_chain_column;

/* One of `count` numbers from 0, for a row and one of its draws. */
static inline uint64_t column_draw(const ColumnDomain *domain, uint64_t number, uint64_t draw,
                                   uint64_t count) {
    return (uint64_t)(((unsigned __int128)hash_seeded(domain->seed * 16 + draw, number) * count) >>
                      64);
}

/* Sparse keys are the dense ones under a bijection that spreads them over 64 bits. */
static inline Word column_spread(Word word, bool is_sparse) {
    return is_sparse ? (Word)hash_mix((uint64_t)word) : word;
}

Frequencies column_frequencies(const ColumnRule *rule, const ColumnDomain *domain, bool is_sparse);
