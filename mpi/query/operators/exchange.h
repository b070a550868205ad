/* The exchange of a pipeline, for a side of a join or for an aggregate. It routes vectors as they
 * come. Rows that stay go straight on, and the others travel through a channel, as whole rows of
 * words. Its stream has the rows that end up on each node. */
#pragma once

#include "mpi/query/row_key.h"
#include "mpi/query/stored_rows.h"

typedef struct {
    size_t number; /* of the operator */
    const Plan *plan;
    Side side;
    const RowKey *key;
    ExchangeShape shape;
    const Bloom *filter; /* if the plan filters this side */
    /* Rows that cannot match are dropped, unless the join emits them. Those that the filter stops
     * then stay where they are. */
    bool keeps_nulls, keeps_stopped;
    bool is_built_on;
    uint32_t pass, passes; /* the caller may change `pass` between pushes */
} ExchangeSpec;

/* The spec must last. If there is nothing to route, returns the input. In a prediction, the rows
 * of a broadcast build side come once, each on the node that sends it. */
VectorStream *exchange_stream(VectorStream *input, const ExchangeSpec *spec);

/* For exchange.c and its two helpers alone: */

/* Takes the listed rows, each for a node. Called by many threads at once. */
typedef void RowSender(void *context, Vectors vectors, const uint32_t *listed,
                       const uint32_t *nodes, size_t count);

/* router.c: splits vectors into the rows that stay and those that leave. */
typedef struct {
    QueryExecution *run;
    VectorStream *input;
    const ExchangeSpec *spec;
    VectorBuffer *buffers;
    ThreadCount *stopped;
    Route keyed, nulls;
    VectorConsumer own_rows;
    RowSender *send; /* is given a broadcast's rows once, as rows for their own node */
    void *context;
} Router;

Router router_open(VectorStream *input, const ExchangeSpec *spec, RowSender *send, void *context);

/* Sets the routes for the rows of one of the rank's nodes. */
void router_start(Router *router, uint32_t node);

/* Pushes the input through the router. The push's consumer gets the rows that stay. */
void router_push(Router *router, Push push);

/* exchange_predicted.c: moves rows between nodes that are all in this process. */
VectorStream *exchange_predicted(VectorStream *input, const ExchangeSpec *spec);
