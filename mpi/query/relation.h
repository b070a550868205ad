/* Materialises a stream's rows as the Table that statistics, joins and the exchange take. */
#pragma once

#include "kernels/base/pool.h"
#include "mpi/query/stream.h"

enum { MAX_TUPLE_COLUMNS = 320, NO_PLACE = UINT16_MAX };

/* How columns, by their places in a stream, become tuples. */
typedef struct {
    size_t width;
    uint16_t keys[MAX_GROUP_COLUMNS + 1];
    size_t key_count;
    const ColumnHash *hash;
    uint16_t id;           /* or NO_PLACE, where nothing will ask for ids */
    bool sets_nulls_apart; /* as a join needs */
    bool is_narrow;        /* no column will be read, so a row needs no tuple */

    /* From packing_close: each column's word in the tuple. A key of one column is stored once. */
    uint16_t offsets[MAX_TUPLE_COLUMNS];
    size_t words;
} Packing;

void packing_close(Packing *packing);

typedef struct {
    Table table; /* its rows lie together: every node's keyed ones, and then every node's NULLs */
    Packing packing;
    RowLayout layout;
    uint64_t keyed_rows, null_rows; /* on this rank */

    Pool *pool;
    Row *rows;
    Slabs *slabs; /* one for each thread */
} Relation;

/* Drains the stream. If the pool refuses, the relation is empty. Collective. */
Relation *relation_collect(VectorStream *stream, const Packing *packing, bool is_replicated);

/* Gives its memory back to the run's pool, if it came from there. */
void relation_free(Relation *relation, QueryExecution *run);

/* The parts of those two functions that a modelled relation needs too. The table has no shards
 * yet. */
Table relation_open_table(QueryExecution *run, const Packing *packing, bool is_replicated);
void relation_note_kept(const Relation *relation, QueryExecution *run);
void relation_note_freed(const Relation *relation, QueryExecution *run);

/* What a row takes. */
static inline size_t packing_row_bytes(const Packing *packing) {
    return sizeof(Row) + packing->words * sizeof(Word);
}

/* Replaces the ids with 1, 2, 3, ... over all nodes, in a way that repeats. Collective. */
void relation_number_rows(Relation *relation, const Cluster *cluster);

/* Copies one word of each tuple. No reference is NO_ROW. */
static inline void tuples_read(const uint64_t *refs, size_t count, size_t offset,
                               Word *restrict words) {

#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        words[i] = ((const Word *)tuple_at(refs[i]))[offset];
    }
}

/* An id for a row that an operator produces. Such ids are almost surely unique, but not
 * consecutive. */
static inline Word made_id(uint64_t hash) {
    return (Word)(hash >> (64 - TUPLE_ID_BITS) | 1);
}
