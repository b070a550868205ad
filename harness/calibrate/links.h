/* Measures the parameters of a Link (mpi/plan/cost/speeds.h) by timing the exchange's own rounds
 * on dummy data. Times are in seconds, and `waits` is a round's fixed cost:
 *
 *   byte_seconds  = (a round in which all ranks send to one - waits) / bytes on that link
 *   duplex        = seconds per byte when all send to all / byte_seconds - 1
 *   latency       = (a round of one-word messages - its announcement) / calls per round
 *   message       = (the same round in one call - its announcement) / peers
 *   slack         = about how much quicker a round is after a pause */
#pragma once

#include "mpi/plan/memory/exchange_shape.h"

/* A traffic pattern: the bytes that each rank sends to each other in one round. */
typedef struct {
    const Cluster *cluster;
    ExchangeShape shape;                                    /* from pattern_shape */
    void *space;                                            /* of exchange_buffer_bytes */
    size_t (*bytes)(const void *context, int from, int to); /* a multiple of 8 */
    const void *context;
    double pause; /* before each round, in seconds */
} Pattern;

/* The shape of rounds in which no message is longer than this. */
ExchangeShape pattern_shape(Schedule schedule, uint32_t nodes, size_t message_bytes);

/* The seconds of one round without its pause, measured for about `seconds`. Collective. */
double pattern_time(const Pattern *pattern, double seconds);

/* Measures the link between the cluster's hosts, which have `sharers` ranks each. On one host,
 * pass 1. The cluster must have at least two ranks. Collective. */
Link link_measure(const Cluster *cluster, uint32_t sharers, Schedule schedule, double seconds);
