/* Routes the rows of modelled tables. Other folders use only the first two functions. */
#pragma once

#include "kernels/join/bloom.h"
#include "mpi/predict/modelled/modelled_table.h"
#include "mpi/predict/prediction.h"

/* Routes all rows into an open prediction, including their copies. */
void modelled_route_all(Prediction *prediction);

/* limits.c: why the model cannot tell what a plan would do; NULL if it can. */
const char *modelled_objection(const Table tables[SIDES], const Plan *plan);

/* bulk_route.c: routes whole sets of a modelled table's rows, and adds their work to the nodes that
 * store them and to those that receive them. Sets of unplaced rows with similar effects are pooled,
 * and each pool is distributed over the nodes once, so the time is O(sets + nodes) and not O(sets *
 * nodes). */

/* Rows of one side that all take the same route. */
typedef struct {
    uint64_t rows, bytes;
    uint64_t pairs, alone; /* their output rows, with partners and without */
    uint32_t home;         /* the node that stores them, or ANY_NODE */
    uint64_t even_rows;    /* those that are split exactly evenly when spread over all nodes */
    bool all_move;         /* they are unplaced, but none is stored on the node that it goes to */
} RowSet;

typedef struct {
    Prediction *prediction;
    Side side;
    Rng rng;
    uint64_t *room;      /* as in ModelledTable, less the rows already routed */
    uint64_t *own_bytes; /* counted as sent and received, but by the same node */
    /* The bytes of unplaced rows that each node receives, and that all receive. Some of them
     * were stored on that node already. */
    uint64_t *unplaced_bytes;
    struct RowTotals *pools;
    struct GridRows *grids; /* by hot key: the rows to spread over its grid */
    uint64_t *parts;
} BulkRouter;

BulkRouter bulk_route_open(Prediction *prediction, Side side, Rng rng);

void bulk_route_to_node(BulkRouter *bulk, RowSet set, uint32_t node);
void bulk_route_to_all(BulkRouter *bulk, RowSet set);
void bulk_route_to_grid(BulkRouter *bulk, RowSet set, const HotKey *hot);
void bulk_route_stay(BulkRouter *bulk, RowSet set);

/* For rows that the Bloom filter rejects. */
void bulk_route_filtered(BulkRouter *bulk, RowSet set);

void bulk_route_close(BulkRouter *bulk);

/* filter.c: which rows pass a Bloom filter of a modelled table's keys. */

typedef struct {
    Bloom bloom;            /* the real filter, if all keys are known; the caller frees its words */
    double false_positives; /* the fraction of absent keys that pass */
    uint64_t seed;
    /* Without the real filter, a key with more rows than this is taken to pass if that is the
     * more probable outcome. Lighter keys pass at random. */
    uint64_t heavy_rows;
} ModelledFilter;

/* A filter of zero words passes everything. */
ModelledFilter modelled_filter_of(const Table *table, uint32_t words);

/* Sets `lacking` for those of the other table's key entries that the filter rejects. `keys` has
 * their keys. */
void modelled_filter_test(const ModelledFilter *filter, const KeyEntry *entries, Batch keys,
                          uint64_t *lacking);
