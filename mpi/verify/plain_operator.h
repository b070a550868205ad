/* The verifier's operators. They take whole rows, one at a time, on one thread; every key is hashed
 * to a rank; and nothing is sampled, planned or left out. Each is asked for a slice of rows at a
 * time by the one above. */
#pragma once

#include "mpi/verify/verify_query.h"
#include "mpi/verify/word_rows.h"

typedef struct Verifier Verifier;

typedef struct {
    Verifier *verifier;
    const Operator *op;
    Columns columns;
    uint16_t places[MAX_QUERY_COLUMNS]; /* of each column in its rows */
    void *state;
    uint64_t bytes; /* that it holds */
} PlainOperator;

struct Verifier {
    const Cluster *cluster;
    const Query *query;
    const BaseTable *tables;
    size_t slice_rows;
    uint64_t most_bytes;
    Error *error;
    ExpectedOfQuery expected;
    PlainOperator operators[MAX_OPERATORS];
};

/* Makes `rows` this rank's next few, which may be none. Returns false, on all ranks, when there are
 * no more or there is an error. Collective. */
bool plain_next(PlainOperator *plain, WordRows *rows);

/* Each adds up to a slice of rows, and returns whether any rank may have more. */
bool plain_join_next(PlainOperator *plain, WordRows *rows);
bool plain_aggregate_next(PlainOperator *plain, WordRows *rows);

void plain_join_free(void *state);
void plain_aggregate_free(void *state);

static inline PlainOperator *plain_input(const PlainOperator *plain, Side side) {
    return &plain->verifier->operators[plain->op->inputs[side]];
}

/* False for NULL. */
static inline bool plain_value(const PlainOperator *plain, const Word *row, ValueColumns value,
                               Wide *number) {
    Word low = row[plain->places[value.low]];
    *number = value.high && low != NULL_WORD ? wide_of(row[plain->places[value.high]], low) : low;
    return low != NULL_WORD;
}

bool plain_on_any_rank(const Cluster *cluster, bool is_true);
