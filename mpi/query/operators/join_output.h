/* Turns the rows that a join has paired into vectors with the columns that are still needed. */
#pragma once

#include "mpi/query/execution.h"
#include "mpi/query/row_key.h"

/* Where an output column comes from. An id has both places. */
typedef struct {
    uint16_t places[SIDES]; /* among the input's columns, or NO_PLACE */
    Word paddings[SIDES];
    bool is_id;
} ColumnSource;

/* The columns of an input that its table would keep. */
typedef struct {
    uint16_t places[MAX_QUERY_COLUMNS];  /* of each word of a row */
    uint16_t offsets[MAX_QUERY_COLUMNS]; /* the word of each place that is kept */
} KeptColumns;

typedef struct {
    const Join *join;
    size_t width;
    ColumnSource sources[MAX_QUERY_COLUMNS];
    RowKey keys[SIDES];
    KeptColumns kept[SIDES];
    PipelineSpec pipeline; /* without its room */
    Side build_side;
    VectorBuffer *buffers;
} JoinColumns;

JoinColumns *join_columns_open(QueryExecution *run, size_t number);

/* To be called once, before any row is made. */
void join_columns_build_on(JoinColumns *columns, Side side);

/* One side of some output rows. Zeroed, it pads them all. */
typedef struct {
    const Vectors *vectors; /* rows as they stream */
    const uint32_t *listed; /* which of those; NULL for all, in order */
    const uint64_t *refs;   /* or rows of the table, which may be NO_ROW if the join pads them */
} JoinSide;

/* The vectors last until the thread's next call. With `has_repeats`, a probe row may have several
 * partners, and so cannot pass its id on. */
Vectors join_columns_make(const JoinColumns *columns, const JoinSide halves[SIDES], size_t count,
                          bool has_repeats);

/* A word of a row of the table. */
static inline Word join_built_word(const JoinColumns *columns, uint64_t ref, size_t place) {
    return ((const Word *)tuple_at(ref))[columns->kept[columns->build_side].offsets[place]];
}
