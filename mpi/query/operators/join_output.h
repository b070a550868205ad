/* Turns a join's pairs of references into vectors with the columns that are still needed. */
#pragma once

#include "mpi/query/operators/operators.h"

/* Where an output column comes from. A merged key has both places, and an id has neither. */
typedef struct {
    uint16_t places[SIDES]; /* among the input's columns, or NO_PLACE */
    Word paddings[SIDES];
} ColumnSource;

typedef struct {
    QueryExecution *run;
    size_t number;
    const Join *join;
    size_t width;
    ColumnSource sources[MAX_QUERY_COLUMNS];
    Packing packings[SIDES];
    VectorBuffer *buffers;
    VectorConsumer consumer;
} JoinColumns;

JoinColumns *join_columns_open(QueryExecution *run, size_t number);

/* One side of some output rows. Its references are tuples; or, with `vectors`, places in those,
 * from 1. Without references it is all the vectors' rows, in order. */
typedef struct {
    const uint64_t *refs;
    const Vectors *vectors;
} JoinSide;

void join_columns_push(const JoinColumns *columns, const JoinSide halves[SIDES], size_t count);

/* For pairs of tuples. */
PairConsumer join_columns_consumer(JoinColumns *columns);

/* Whether any output column is read from this side. */
bool join_columns_read(const JoinColumns *columns, Side side, size_t place);
