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
} Lot;

typedef struct {
    Prediction *prediction;
    Side side;
    Luck luck;
    uint64_t *room;      /* as in Piles, less what has been accounted for */
    uint64_t *own_bytes; /* counted as sent and received, but by the same node */
    /* Of the loose rows that each node gets, and that all get. Some were there already. */
    uint64_t *loose_bytes;
    struct Pooled *pools;
    Lot *hot_lots; /* by hot key: what is to be dealt to its grid */
    uint64_t *parts;
} Lots;

Lots lots_open(Prediction *prediction, Side side, Luck luck);

void lots_send(Lots *lots, Lot lot, uint32_t node);
void lots_send_to_all(Lots *lots, Lot lot);
void lots_send_to_grid(Lots *lots, Lot lot, const HotKey *hot);
void lots_keep(Lots *lots, Lot lot);

/* A filter stops them. */
void lots_stop(Lots *lots, Lot lot);

void lots_close(Lots *lots);
