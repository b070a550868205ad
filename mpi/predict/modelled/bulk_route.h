/* Adds to a prediction what lots of a modelled table's rows do: at the nodes that store them, and
 * at those that they go to. Loose lots that do much the same are pooled, and each pool is dealt to
 * the nodes once, so the time is that of the lots plus the nodes, not of their product. */
#pragma once

#include "mpi/predict/modelled/modelled_table.h"
#include "mpi/predict/prediction.h"

/* Rows of one side that all go the same way. */
typedef struct {
    uint64_t rows, bytes;
    uint64_t pairs, alone; /* the output that they bring, with partners and without */
    uint32_t home;         /* or ANY_NODE */
    uint64_t even_rows;    /* those that leave nothing to chance when dealt to all nodes */
} RowSet;

typedef struct {
    Prediction *prediction;
    Side side;
    Rng rng;
    uint64_t *room;      /* as in Piles, less what has been accounted for */
    uint64_t *own_bytes; /* counted as sent and received, but by the same node */
    /* Of the loose rows that each node gets, and that all get. Some were there already. */
    uint64_t *loose_bytes;
    struct RowTotals *pools;
    RowSet *hot_sets; /* by hot key: what is to be dealt to its grid */
    uint64_t *parts;
} BulkRouter;

BulkRouter bulk_route_open(Prediction *prediction, Side side, Rng rng);

void bulk_route_to_node(BulkRouter *bulk, RowSet set, uint32_t node);
void bulk_route_to_all(BulkRouter *bulk, RowSet set);
void bulk_route_to_grid(BulkRouter *bulk, RowSet set, const HotKey *hot);
void bulk_route_stay(BulkRouter *bulk, RowSet set);

/* A filter stops them. */
void bulk_route_filtered(BulkRouter *bulk, RowSet set);

void bulk_route_close(BulkRouter *bulk);
