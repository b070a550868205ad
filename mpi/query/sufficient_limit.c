/* A run that does not fit ends at the first operator that it cannot hold, and knows nothing of the
 * later ones. This bounds them all from their counts of rows, as if they were held at once. */
#include "kernels/base/numbers.h"
#include "mpi/query/operators/operators.h"

#include <math.h>

/* Vector buffers, hash tables and partly filled pages, which exist however few the rows are. */
static const double FIXED_BYTES_PER_OPERATOR = 256 * KIB, FIXED_BYTES_PER_WORD = 32 * KIB;

/* No rank is taken to have more than this many even shares. */
static const double MOST_SHARES = 2;

static double aggregate_bytes(const PreparedQuery *prepared, size_t number,
                              const uint64_t *operator_rows, int threads, double share) {
    const Operator *op = &prepared->query->operators[number];
    const Aggregation *aggregation = &op->aggregation;
    double words = 1 + (double)aggregation->groups.count;
    double distincts = 0;
    for (size_t i = 0; i < aggregation->aggregate_count; i++) {
        const Aggregate *aggregate = &aggregation->aggregates[i];
        words += (aggregate->function == FUNCTION_SUM ? 3 : 1) * (aggregate->argument.high ? 2 : 1);
        distincts += aggregate->function == FUNCTION_COUNT_DISTINCT;
    }
    double rows = share * (double)operator_rows[op->inputs[LEFT]] *
                  fmax((double)aggregation->set_count, 1) * fmax(distincts, 1);
    if (distincts == 0) {
        rows = fmin(rows, 2.0 * threads * (double)operator_rows[number]);
    }
    /* Spilled, then stored for the exchange or the next operator, and spilled again. */
    double row_bytes = words * sizeof(Word) * (prepared->nodes > 1 ? 2 : 1.5) + 2 * sizeof(Row);
    return rows * row_bytes + words * FIXED_BYTES_PER_WORD * threads;
}

/* The smaller input is stored, and then built on in passes if need be. */
static double join_bytes(const PreparedQuery *prepared, size_t number,
                         const uint64_t *operator_rows, double share) {
    const Operator *op = &prepared->query->operators[number];
    double least = INFINITY;
    for (Side side = LEFT; side < SIDES; side++) {
        BuildShape shape = {.width = prepared->operators[op->inputs[side]].handed.count};
        uint64_t rows = (uint64_t)(share * (double)operator_rows[op->inputs[side]]);
        least = fmin(least,
                     (double)(build_table_bytes(&shape, rows) + rows * shape.width * sizeof(Word)));
    }
    return least;
}

uint64_t query_sufficient_limit(const PreparedQuery *prepared, const uint64_t *operator_rows,
                                int threads) {
    const Query *query = prepared->query;
    double share = fmin(MOST_SHARES / prepared->nodes, 1);
    double bytes = 0;
    for (size_t number = 0; number < query->operator_count; number++) {
        const PreparedOperator *own = &prepared->operators[number];
        bytes +=
            FIXED_BYTES_PER_OPERATOR + (double)(own->handed.count * sizeof(Vector)) * 2 * threads;
        if (query->operators[number].kind == OPERATOR_AGGREGATE) {
            bytes += aggregate_bytes(prepared, number, operator_rows, threads, share);
        }
        if (query->operators[number].kind == OPERATOR_JOIN) {
            bytes += join_bytes(prepared, number, operator_rows, share);
        }
    }
    /* The rest is for exchange buffers, slabs' ends and groups that wait to be merged. */
    return (uint64_t)fmin(bytes * 5 / 3, 0x1p62);
}
