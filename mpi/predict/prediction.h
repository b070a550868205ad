/* The sums that a prediction accumulates as rows are routed, singly or in sets, and their
 * conversion into each node's Work. */
#pragma once

#include "mpi/plan/cost/work.h"

/* The build side's partitions are counted in this many groups, which bounds the largest. */
enum { PARTITION_GROUPS = 64 };

/* A number of rows, their bytes if they are sent, and the bytes that a partitioner copies if
 * they stay. */
typedef struct {
    uint64_t rows, bytes, small_bytes;
} RowsAndBytes;

typedef struct {
    uint64_t keyed[SIDES], nulls[SIDES], output_rows;
    uint64_t bytes_sent, keyed_bytes_received[SIDES], null_bytes_received;
    uint64_t unsent_bytes[SIDES]; /* counted as both sent and received, but the node's own */
    uint64_t own_tuple_bytes[SIDES];
    uint64_t ungrouped_rows; /* build rows that may be in any group of partitions */
    uint64_t unfilled_bytes; /* as in Traffic; known only where the rows have an order */
} NodeCounts;

typedef struct {
    const Table *tables;
    const Plan *plan;
    uint64_t seed;
    Budget budget;
    /* Per node. The extra one past the last has what every node receives in addition. */
    NodeCounts *nodes;
    uint64_t (*groups)[PARTITION_GROUPS];
    size_t (*first_line)[SIDES]; /* per hot key, where its copied sides start in `lines` */
    RowsAndBytes *lines;
} Prediction;

Prediction prediction_open(const Table tables[SIDES], const JoinSpec *spec, const Plan *plan);

/* Whether a row with this many partners is emitted without one. */
bool prediction_emits_alone(const Prediction *prediction, Side side, uint64_t partners);

/* Pairs are counted with the left row, unless that is the one that was copied. `hot` is
 * the row's grid, or NULL. */
bool prediction_side_brings_pairs(const Prediction *prediction, Side side, const HotKey *hot);
bool prediction_brings_pairs(const Prediction *prediction, Side side, uint64_t key);

/* Records the group of partitions in which a node has these rows. Thread-safe. */
void prediction_add_to_group(const Prediction *prediction, Side side, uint32_t node, uint64_t key,
                             uint64_t rows);

/* The rows that picked one line of a grid, for a side that is copied. */
static inline RowsAndBytes *prediction_line(const Prediction *prediction, const HotKey *hot,
                                            Side side, uint32_t line) {
    return &prediction
                ->lines[prediction->first_line[hot - prediction->plan->hot_keys][side] + line];
}

/* Once all rows are routed, adds the grids' lines and the broadcast tables to the nodes that
 * receive them. */
void prediction_add_copies(const Prediction *prediction);

/* Returns the work of each node. */
Work *prediction_close(Prediction *prediction);
