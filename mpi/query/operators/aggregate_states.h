/* What an aggregate's rows look like on their way: from input columns to keys and states that a
 * grouper can merge (group_table.h), and from those to results.
 *
 * A row's keys are its grouping set, if there are several, and its group. For count(distinct) a
 * first stage groups by the argument too, and a second counts the groups of the first. An input row
 * becomes one row for each grouping set and each such argument. */
#pragma once

#include "kernels/aggregate/group_table.h"
#include "mpi/query/operators/operators.h"
#include "mpi/query/row_key.h"

/* What a state starts as, for one input row. */
typedef enum {
    START_ONE,
    START_PRESENT, /* 1, or 0 for NULL */
    START_NUMBER,  /* 0 for NULL */
    START_SIGN,    /* the high half of that */
    START_WORD,
    START_NEGATED,
} StateInit;

typedef struct {
    StateInit start;
    uint16_t place; /* of its input column */
} StateSource;

/* The words of an aggregate's states, counted from the first state. NO_PLACE if it has none. */
typedef struct {
    uint16_t low, high, count;
} AggregateWords;

typedef struct {
    QueryExecution *run;
    const Aggregation *aggregation;
    const Columns *input, *made;
    uint32_t sets[MAX_GROUPING_SETS];
    size_t set_count;
    size_t group_keys;    /* the words that tell groups apart */
    size_t distinct_keys; /* those that the first stage adds: a number if several, and the value */
    ValueColumns distincts[MAX_AGGREGATES];
    size_t distinct_count;

    StateSource sources[MAX_GROUP_WORDS];
    size_t state_count;
    AggregateWords words[MAX_AGGREGATES];

    WordRange ranges[MAX_GROUP_COLUMNS + 4]; /* of the keys */
    GroupShape first, last;                  /* the same without count(distinct) */
} States;

States *states_open(QueryExecution *run, size_t number);

/* From the input to the first shape. A set without columns gets a row even from no input. */
VectorStream *states_start(const States *states, VectorStream *input);

/* From the first shape, merged, to the last. */
VectorStream *states_count_distinct(const States *states, VectorStream *input);

/* From the last shape, merged, to the columns that the operator makes. */
VectorStream *states_finish(const States *states, VectorStream *input);
